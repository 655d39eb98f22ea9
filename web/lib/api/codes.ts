// The numbers that `src/engine.rs` and `src/reentry.rs` use.

export const Kind = {
  Nil: 0,
  False: 1,
  True: 2,
  Number: 3,
  /** A short string, or an integer that needs a BigInt. */
  Scalar: 4,
  Table: 5,
  Function: 6,
  Coroutine: 7,
  Userdata: 8,
  LongString: 9,
} as const;

export const Form = { Record: -1, Map: -2 } as const;

export const Builtin = { Globals: 0, Index: 1, Assign: 2, Length: 3, Resume: 4, Status: 5, ShutDown: 6 } as const;

export const Status = { Returned: 0, Failed: 1, Waiting: 2, Paused: 3 } as const;

export const Reply = { Raise: -1, OutOfMemory: -2, Await: -3 } as const;

/** The last three are an abort, a time-out and a spent budget. */
export const FAILURE_KINDS = ["syntax", "runtime", "memory", "interrupted", "interrupted", "interrupted"] as const;
