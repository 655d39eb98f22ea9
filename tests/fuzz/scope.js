// What a place in a generated program can refer to.

/** A program calls its last function this many times, with the count in the global `I`. */
export const ROUNDS = 48;
/** The steps that one call of a function may take, roughly. */
const MAX_COST = 250;

export class Scope {
  numbers = ["a", "G", "U"];
  /** Loop variables, which always hold small integers. */
  counters = ["I"];
  tables = ["t", "T1", "T2"];
  anything = ["W"];
  /** `{ name, cost }` of closures of one number, and of the program's earlier functions. */
  closures = [];
  functions = [];
  hasVarargs = false;
  /** The label that ends the innermost loop's body, if there is one. */
  next = undefined;
  /** How often this place runs in one call. */
  repeats = 1;
  /** Shared by all scopes of a function. */
  total = { cost: 0 };
  names = { count: 0 };

  /** `features` are the program's choice from `features.js`. */
  constructor(random, features, dialect) {
    this.dialect = dialect;
    this.random = random;
    this.features = features;
  }

  inner(changes = {}) {
    const lists = ["numbers", "counters", "tables", "anything", "closures"].map((kind) => [kind, [...this[kind]]]);
    return Object.assign(new Scope(this.random), this, Object.fromEntries(lists), changes);
  }

  /** The scope of a function's body. */
  body(changes = {}) {
    return this.inner({ hasVarargs: false, next: undefined, repeats: 1, total: { cost: 0 }, ...changes });
  }

  fresh(prefix) {
    return `${prefix}${++this.names.count}`;
  }

  spend(cost) {
    this.total.cost += this.repeats * cost;
  }

  affordable(callees) {
    return callees.filter(({ cost }) => this.total.cost + this.repeats * cost < MAX_COST);
  }

  /** The name of one of these callees, which is paid for. */
  callee(callees) {
    const { name, cost } = this.random.pick(this.affordable(callees));
    this.spend(cost);
    return name;
  }

  /** A round by which the code is compiled. */
  lateRound() {
    return this.random.between(ROUNDS / 2, ROUNDS - 4);
  }
}
