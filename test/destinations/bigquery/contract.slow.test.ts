import { bigQueryContract } from '../../support/bigquery/contract.ts';

bigQueryContract('load');
bigQueryContract('stream');
