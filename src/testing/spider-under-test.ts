import { type Arguments, createSpider } from '../project/find-spiders.ts';
import { mergeSettings } from '../settings/merge.ts';
import type { SettingsInput } from '../settings/schema.ts';
import { Spider } from '../spider/spider.ts';

export type SpiderOrClass<Kind extends Spider = Spider> = Kind | (new (args?: Arguments) => Kind);

export interface SpiderInput {
  /** The arguments for a spider that is given as a class. */
  readonly args?: Arguments;
  /** These win over the spider's `customSettings`. No settings file or environment is read. */
  readonly settings?: SettingsInput;
}

export function spiderUnderTest(given: SpiderOrClass, { args = {}, settings = {} }: SpiderInput): Spider {
  const spider = given instanceof Spider ? given : createSpider(given, args);
  spider.settings = mergeSettings([
    { source: 'customSettings', values: spider.customSettings },
    { source: 'the test', values: settings },
  ]).settings;
  return spider;
}
