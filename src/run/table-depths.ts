import type { Route } from '../delivery/destination.ts';
import { knowsForeignKeys } from '../delivery/foreign-keys.ts';
import { type Sink, tableIdOf } from '../delivery/sink.ts';

/** By the id of each table that has a foreign key to another of these, the length of its longest chain of such keys. */
export async function depthsOf({ name, destination }: Sink, routes: readonly string[]): Promise<[string, number][]> {
  if (routes.length < 2 || !knowsForeignKeys(destination)) return [];
  const parents = new Map<string, string[]>();
  for (const route of routes) {
    const others = routes.filter((other) => other !== route).map((other): Route => JSON.parse(other));
    // An account that only appends may have no right to read.
    const found = await destination.parentsOf(JSON.parse(route), others).catch(() => []);
    parents.set(
      route,
      found.map((parent) => JSON.stringify(parent)),
    );
  }
  function depthOf(route: string, passed: readonly string[]): number {
    const ahead = (parents.get(route) ?? []).filter((parent) => !passed.includes(parent));
    return Math.max(0, ...ahead.map((parent) => 1 + depthOf(parent, [...passed, route])));
  }
  const children = routes.filter((route) => parents.get(route)?.length);
  return children.map((route) => [tableIdOf({ sink: name, route }), depthOf(route, [])]);
}
