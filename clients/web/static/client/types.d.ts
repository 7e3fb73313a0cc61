// The types that web pages and Node.js share. docs/protocol.md says what the fields of messages mean.

export type Point = readonly [x: number, y: number] | readonly [x: number, y: number, t: number];
export type Box = [left: number, top: number, right: number, bottom: number];

export interface Options {
  top?: number;
  labels?: string[];
  exclude?: string[];
  target?: string;
  mode?: "object" | "scene" | "diagram";
  prior?: "everyday" | "even";
  groups?: number[][];
  retrieve?: boolean;
  indexes?: string[];
  results?: number;
  early?: boolean;
}

export interface Guess {
  label: string;
  probability: number;
}

export interface Verdict {
  labels: Guess[];
  sure: boolean;
  target?: Guess & { rank: number; percentile: number };
}

export interface Shape {
  points?: [number, number][];
  heads?: number;
  centre?: [number, number];
  radii?: [number, number];
  angle?: number;
}

export interface DrawnObject extends Verdict {
  id: number;
  strokes: number[];
  box: Box;
  shape?: Shape;
  from?: number;
  to?: number;
  inside?: number;
}

interface OnCanvas {
  canvas?: string;
  epoch?: string;
  seq?: number;
}

export interface Recognition extends Verdict, OnCanvas {
  type: "recognition";
  objects?: DrawnObject[];
}

export interface Hit {
  index: string;
  item: string;
  kind: "photo" | "sketch" | "icon";
  name: string;
  label?: string;
  score: number;
  sure?: boolean;
  size?: [width: number, height: number];
  box?: Box;
  outline?: [number, number][];
}

export interface Retrieval extends OnCanvas {
  type: "retrieval";
  results: Hit[];
}

/** Any message of the protocol, or of the gateway. */
export interface Message {
  type: string;
  [field: string]: any;
}

export class InkbusError extends Error {
  /** One of the protocol's codes, or "unavailable" when no answer came. */
  code: string;
  field?: string;
}

declare class Emitter<Events> {
  /** Returns a function that removes the listener. */
  on<Type extends keyof Events>(type: Type, listener: (value: Events[Type]) => void): () => void;
}

export interface Stroke {
  readonly stroke: number;
  readonly points: readonly Point[];
  readonly done: boolean;
}

/** Strokes and their undo history. A `change` has the new points if the change was drawing. */
export class Ink extends Emitter<{ change: Stroke | undefined }> {
  /** The visible strokes, in drawn order. */
  readonly strokes: readonly Stroke[];
  /** Their points alone, as `recognize` and `teach` take them. */
  readonly lines: Point[][];
  readonly empty: boolean;
  readonly penDown: boolean;
  readonly canUndo: boolean;
  readonly canRedo: boolean;
  /** Draws a new stroke, and returns its number. Unless it is `done`, `extend` goes on with it. */
  add(points: readonly Point[], done?: boolean): number;
  extend(stroke: number, points: readonly Point[], done?: boolean): void;
  /** Removes a stroke from the ink and the history. */
  cancel(stroke: number): void;
  /** Hides strokes, in one step. With `joined`, that is part of the step before. */
  erase(strokes: number[], options?: { joined?: boolean }): void;
  /** Says that these strokes are one object, in one step. */
  group(strokes: number[]): void;
  /** Puts lines in the place of strokes, as one object and in one step. */
  replace(strokes: number[], lines: readonly (readonly Point[])[], name?: string): void;
  undo(): void;
  redo(): void;
  /** Forgets the ink and its history. */
  clear(): void;
  toJSON(): object;
  /** Takes what `toJSON` gave. */
  restore(saved: object): void;
}

interface CanvasEvents {
  recognition: Recognition;
  retrieval: Retrieval;
  error: InkbusError;
  late: boolean;
}

/** Ink that the daemon recognises after every change. It outlives a restart of the daemon or the gateway. */
declare class Canvas extends Emitter<CanvasEvents> {
  readonly name: string;
  readonly epoch: string;
  readonly seq: number;
  readonly ink: Ink;
  /** Whether a change has gone unanswered for a while, so that the last recognition is out of date. */
  readonly late: boolean;
  /** Setting them replaces them all, at once. */
  options: Options;
  /** After `done: false` the pen is still down, and the next call goes on with the stroke. */
  addStroke(points: readonly Point[], options?: { done?: boolean }): Promise<Recognition>;
  erase(stroke: number): Promise<Recognition>;
  undo(): Promise<Recognition>;
  redo(): Promise<Recognition>;
  clear(): Promise<Recognition>;
  configure(options: Options): Promise<Recognition>;
  /** The recognition of the ink as it is now, or of a later state. */
  recognition(): Promise<Recognition>;
  /** Has the ink recognised again, as after teaching. */
  refresh(): void;
  /** Forgets the ink and its history, and takes a new epoch. */
  reset(): void;
  close(): Promise<Message>;
}

export type State = "connecting" | "waiting" | "live" | "refused" | "closed";

export interface ClientOptions {
  /** Milliseconds to wait for a reply. */
  timeout?: number;
  /** For a gateway. By default, the token in the address. */
  token?: string;
  /** For a gateway: 16 random characters or more, which give the same canvases again. */
  secret?: string;
  page?: "pad" | "wall" | "operator";
  /** For a daemon with keys: the fields of a key file. */
  key?: { public: string; secret: string; daemon: string };
}

/** Its events are `state`, and each message that answers no `request`, under the message's type. */
export class Client extends Emitter<{ state: State } & Record<string, any>> {
  constructor(address: string, options?: ClientOptions);
  readonly state: State;
  /** A canvas that can be drawn on at once. It reaches the daemon when it has ink and there is a connection. */
  canvas(name: string, options?: Options, kept?: { ink?: Ink; epoch?: string }): Canvas;
  /** A canvas that the daemon has opened, so its name and options are known to be good. */
  open(name: string, options?: Options): Promise<Canvas>;
  recognize(strokes: readonly (readonly Point[])[], options?: Options): Promise<Recognition>;
  search(strokes: readonly (readonly Point[])[], options?: Options): Promise<Retrieval>;
  /** Any request without a canvas, such as `describe`, `teach` or `fetch`. */
  request(message: Message): Promise<Message>;
  /** Sends a message once, and returns its id. */
  send(message: Message): number;
  close(): void;
}

export type { Canvas, Emitter };
