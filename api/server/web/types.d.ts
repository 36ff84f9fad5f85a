// For the type check only: the page's own shared types, and the parts of the API's replies that it reads.

type Child = Node | string | false | null | undefined | Child[];
type Query = Record<string, string | number | boolean | undefined>;
type Tone = "good" | "warn" | "bad" | "info" | "plain";

/** Where the page is: the decoded segments after `#/`, and the query after those. */
interface Route { path: string[]; query: Record<string, string> }

/** One showing of a route. It is aborted on leaving, and shown once `loading` has settled. */
interface Visit extends Route { signal: AbortSignal; loading: Promise<void>[] }

interface View { title: string; body: Child }

interface GroupKind { group: string; kind: string }
interface ClusterKind extends GroupKind { cluster: string }
interface Blind extends ClusterKind { reason: string }
interface Ref extends ClusterKind { namespace: string; name: string }
interface List<T> { items: T[]; continue?: string; truncated?: boolean; blind?: Blind[] }
interface Stored { ref: Ref; object: { metadata?: { labels?: Record<string, unknown> } } }

type Target = "present" | "missing" | "unknown";
interface Edge { from: Ref; to: Ref; type: string; target: Target; optional: boolean; fields?: string[] }
interface EdgeGroup extends GroupKind { type: string; count: number; missing: number }

interface Cause { reason: string; watch?: string; object?: Ref }
interface Queued {
  object: Ref; state: string; since: string; until?: string; delay?: string;
  attempt: number; wokenAgain?: boolean; causes: Cause[];
}
interface Delivery {
  id: string; object: Ref; attempt: number; deleted: boolean; causes: Cause[];
  readyAt: string; deliveredAt: string; endedAt?: string;
  outcome: string; error?: string; requeueAfter?: string;
}
interface Subscribers { cluster: string; streams: number; polls: number }
interface Controller {
  name: string; origin: string; for: string | { kind: string | string[] };
  queue: { ready: number; delayed: number; leased: number }; readySince?: string;
  subscribers: Subscribers[]; blind: Blind[];
  failures?: { count: number; lastMessage: string; lastObject: Ref };
}

interface Obstacle { type: string; message: string }
interface ControllerWhy {
  name: string; queue?: Queued; times?: string[]; deliveries: Delivery[]; subscribers: Subscribers[];
  wakes?: string; paths: { watch?: string; edges: Edge[] }[]; obstacles: Obstacle[];
}
interface Why {
  object: Ref; exists: boolean; changed?: Ref; blind?: Blind[];
  controllers: ControllerWhy[]; obstacles: Obstacle[]; truncated?: boolean;
}

interface Source extends ClusterKind {
  namespace?: string; state: string; error?: string; since: string;
  unreadable?: { object: Ref; error: string }[];
}
interface RuleSource { origin: string; name: string; rules: number; error?: string }
interface Status {
  objects: number; sources: Source[]; ruleSources?: RuleSource[];
  clusters: { name: string; connected: boolean; error?: string }[];
}

interface Finding { type: string; message: string; controller?: string; edgeType?: string; example?: Ref }
interface Waker { object: Ref; controller: string; watch?: string; wakes: number }
interface Hot {
  since?: string; wakes: number;
  woken: { object: Ref; wakes: number; by: Waker[] }[];
  sources: { object: Ref; wakes: number }[];
}
