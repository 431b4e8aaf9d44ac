import { bigQueryContract } from '../../support/bigquery/contract.ts';

bigQueryContract('stream');
