//! Work on all threads, with the results taken in order.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;

/// How far each thread may run ahead of the oldest result, as it does while a finding is reduced.
const LEAD: usize = 64;

/// Hands `take` the result of each task, until it breaks off.
pub(super) fn in_order<T: Send, R: Send, B>(
    mut tasks: impl Iterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
    mut take: impl FnMut(R) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let threads = rayon::current_num_threads();
    // A thread of the pool that waited for the pool could wait for ever.
    if threads == 1 || rayon::current_thread_index().is_some() {
        return tasks.map(work).try_for_each(take);
    }
    let (is_over, work) = (&AtomicBool::new(false), &work);
    rayon::in_place_scope_fifo(|scope| {
        let mut pending = VecDeque::new();
        let flow = loop {
            for task in tasks.by_ref().take(LEAD * threads - pending.len()) {
                let (sender, receiver) = mpsc::sync_channel(1);
                pending.push_back(receiver);
                scope.spawn_fifo(move |_| {
                    if !is_over.load(Ordering::Relaxed) {
                        _ = sender.send(work(task));
                    }
                });
            }
            // A task that panics sends nothing, and the scope passes its panic on.
            match pending.pop_front().and_then(|receiver| receiver.recv().ok()).map(&mut take) {
                Some(ControlFlow::Continue(())) => {}
                flow => break flow.unwrap_or(ControlFlow::Continue(())),
            }
        };
        is_over.store(true, Ordering::Relaxed);
        flow
    })
}
