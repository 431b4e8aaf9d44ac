import { defineSettings } from 'crawlpipe';

// With no destination here, items go to SQLite at storage/items.db. docs/settings.md lists every setting.
export default defineSettings({
  // BIGQUERY_DATASET: 'scraped',
  // SQL_URL: 'postgres://localhost/scraped',
});
