//! Counting a site's calls, and giving it a private copy of its callee.

use crate::events::{EventKind, Topic};
use crate::heap::Gc;
use crate::inlining::CallGraph;
use crate::inlining::splitting::SplitRequest;
use crate::vm::{DirectCall, Language, Node, Program, Role, Site, Target, Vm};

impl<L: Language> Vm<L> {
    /// Counts a call that the profile's first entry did not settle, and gives the target to run.
    #[inline(never)]
    pub(crate) fn profile_call(
        &mut self,
        owner: Gc<Target<L>>,
        node: &Node<L>,
        callee: Gc<Target<L>>,
    ) -> Gc<Target<L>> {
        let Some(call) = node.calls.iter().find(|call| call.callee.is_none_or(|known| known == callee))
        else {
            return self.add_callee(owner, node, callee);
        };
        if call.callee.is_none() {
            call.calls.set(call.calls.get().saturating_add(1));
            return callee;
        }
        if call.settled.get().is_none() {
            call.settled.set(Some(callee));
            self.consider_splitting(Site { owner, node: owner.index_of(node), callee });
        }
        call.hit(callee).unwrap_or(callee)
    }

    #[cold]
    fn add_callee(&mut self, owner: Gc<Target<L>>, node: &Node<L>, callee: Gc<Target<L>>) -> Gc<Target<L>> {
        let has_room = node.calls.len() < self.options.call_profile_width as usize && !node.has_churned();
        self.replace_node(owner, node, if has_room { "new callee" } else { "too many callees" }, || {
            node.count_fill();
            let callee = has_room.then_some(callee);
            node.calls.push(DirectCall {
                callee,
                settled: None.into(),
                calls: 1.into(),
                is_inlined: false.into(),
                resume_entry: None.into(),
            });
        });
        callee.known_call_sites.set(callee.known_call_sites.get().saturating_add(has_room.into()));
        callee
    }

    fn consider_splitting(&mut self, site: Site<L>) {
        let Some(signature) = site.callee.signature().filter(|_| self.options.splitting && self.options.jit)
        else {
            return;
        };
        let program = Program::new();
        let request = SplitRequest {
            can_copy: signature.can_split,
            has_copy: false,
            is_recursive: site.owner.origin() == site.callee,
            size: program.size(site.callee),
            direct_sites: program.sites(site.callee).len() as u32,
        };
        if let Some(number) = self.jit.splits.try_split(&request, &self.options) {
            let copy = self.split(site);
            self.report(Topic::Splitting, copy, |_| EventKind::Split {
                origin: site.callee.id,
                size: request.size,
                number,
                site: program.site_position(site),
            });
        }
    }

    /// Gives a site a private, uninitialized copy of its callee, whatever the splitting options.
    ///
    /// # Panics
    /// If the callee is native.
    pub fn split(&mut self, site: Site<L>) -> Gc<Target<L>> {
        let (origin, before) = (site.callee, site.target());
        assert!(origin.tree.is_some(), "native functions cannot be copied");
        let copy = self.add_target(
            Role::Split(origin),
            origin.nodes.iter().map(Node::fresh_copy).collect(),
            origin.tree.clone(),
        );
        before.known_call_sites.set(before.known_call_sites.get().saturating_sub(1));
        copy.known_call_sites.set(1);
        site.call().settled.set(Some(copy));
        self.heap.touch(site.owner);
        copy
    }
}
