import { DropItem, type Item } from 'crawlpipe';

const MAX_SOLAR_ZENITH_DEGREES = 70;
const OMPS_EDGE_PIXELS = new Set<unknown>([1, 2, 35, 36]);

/** Drops the SO2 pixels that NASA advises against using. */
export default function so2Quality(item: Item): Item {
  if (Number(item.sza) > MAX_SOLAR_ZENITH_DEGREES) throw new DropItem('low sun');
  if (item.instrument === 'OMPS' && OMPS_EDGE_PIXELS.has(item.pixel)) throw new DropItem('edge of the swath');
  if (item.anom === 1) throw new DropItem('South Atlantic Anomaly');
  return item;
}
