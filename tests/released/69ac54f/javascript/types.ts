// What a listener could read from events. `event-types.ts` has the types as they were released. Later
// releases may add events, causes and fields.

import type * as Now from "trufa";
import type * as Then from "./event-types.js";

type Fits<Wide, Narrow extends Wide> = Narrow;

export type Checks = [
  Fits<Then.Position, Now.Position>,
  Fits<Then.Target, Now.Target>,
  Fits<Then.Size, Now.Size>,
  Fits<Then.Profile, Now.Profile>,
  Fits<Then.EventFrame, Now.EventFrame>,
  Fits<Then.FirstRunEvent, Now.FirstRunEvent>,
  Fits<Then.ProgressEvent, Now.ProgressEvent>,
  Fits<Then.NodeState, Now.NodeState>,
  Fits<Then.NodesEvent, Now.NodesEvent>,
  Fits<Then.QueueEvent, Now.QueueEvent>,
  Fits<Then.DoneEvent, Now.DoneEvent>,
  Fits<Then.FailEvent, Now.FailEvent>,
  Fits<Then.DeferredEvent, Now.DeferredEvent>,
  Fits<Then.ExitEvent, Now.ExitEvent>,
  Fits<Then.ListingEvent, Now.ListingEvent>,
  Fits<Then.SummaryEvent, Now.SummaryEvent>,
  Fits<Then.InlineBoundaryEvent, Now.InlineBoundaryEvent>,
  Fits<Then.InlineDecisionEvent, Now.InlineDecisionEvent>,
  Fits<Then.GreedySiteEvent, Now.GreedySiteEvent>,
  Fits<Then.GreedyStopEvent, Now.GreedyStopEvent>,
  Fits<Then.GraphVerdictEvent, Now.GraphVerdictEvent>,
  Fits<Then.SplitEvent, Now.SplitEvent>,
  Fits<Then.PolymorphismEvent, Now.PolymorphismEvent>,
  Fits<Omit<Then.InvalidationEvent, "cause">, Now.InvalidationEvent>,
  Fits<Now.Cause, Now.InvalidationEvent["cause"]>,
  Fits<Now.Cause["kind"], Then.Cause["kind"]>,
  Fits<Then.Cause, Extract<Now.Cause, { kind: Then.Cause["kind"] }>>,
  Fits<Now.EngineEvent["event"], Then.EngineEvent["event"]>,
];
