//! Resume entries. A call during which its frame is suspended gets a call target of its own, which runs the rest
//! of the function when the coroutine is resumed.

use crate::abi::Count;
use crate::events::{EventKind, Topic};
use crate::heap::Gc;
use crate::vm::{Language, ResumePoint, Role, State, Target, Vm};

impl<L: Language> Vm<L> {
    /// The top frame has just got the results of a call that was suspended, and is at the node after it.
    /// Counts that, and gives the entry if it has code.
    #[inline(always)]
    pub(crate) fn hot_resume_entry(&mut self) -> Option<Gc<Target<L>>> {
        let frame = self.frame();
        let (owner, node) = (frame.target, frame.target.index_of(frame.node));
        let call = owner.nodes.existing().get(node as usize - 1)?.calls.first()?;
        let open_end = (frame.results == Count::OPEN).then(|| self.top() - frame.base());
        match call.resume_entry.get() {
            // Code starts with its values in slots, of which there is a fixed number.
            Some(entry) if entry.open_end() != open_end => None,
            Some(entry) if matches!(entry.state.get(), State::Compiled(_)) => Some(entry),
            Some(entry) => {
                (entry.profile.count_back_edges(1) && self.consider_compiling(entry)).then_some(entry)
            }
            None if self.options.jit && open_end.is_none_or(|end| end <= owner.slots as usize) => {
                let point = ResumePoint { node, open_end: open_end.map(|end| end as u16) };
                call.resume_entry.set(Some(self.new_resume_entry(owner, point)));
                None
            }
            None => None,
        }
    }

    #[cold]
    fn new_resume_entry(&mut self, owner: Gc<Target<L>>, point: ResumePoint) -> Gc<Target<L>> {
        let entry = self.add_target(Role::Resume(owner, point), Box::default(), owner.tree.clone());
        self.heap.touch(owner);
        self.report(Topic::Activity, entry, |_| EventKind::FirstRun);
        entry
    }
}
