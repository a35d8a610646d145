//! Work on many threads whose results are taken in order, with a bounded number of them waiting.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::mpsc::sync_channel;
use std::thread;

use crate::base::error::{Error, Result};

/// Expressions and grammars are evaluated recursively, so a worker gets the stack of a main thread.
pub const STACK_BYTES: usize = 8 << 20;

pub fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Items in runs of a size, which a thread takes at once.
pub fn batches<T>(mut items: impl Iterator<Item = T>, size: usize) -> impl Iterator<Item = Vec<T>> {
    std::iter::from_fn(move || Some(items.by_ref().take(size).collect::<Vec<_>>()).filter(|batch| !batch.is_empty()))
}

/// Each thread makes its own worker with `start`. The first error in the order of `tasks` ends the work, so the error
/// too is the same for any number of threads. One thread is the caller's own.
pub fn map<Task, Done: Send, Work: FnMut(Task) -> Result<Done>>(
    threads: usize,
    mut tasks: impl Iterator<Item = Task> + Send,
    start: impl Fn() -> Work + Sync,
    mut take: impl FnMut(Done) -> Result<()>,
) -> Result<()> {
    if threads > 1 {
        return map_with_stack(threads, STACK_BYTES, tasks, start, take);
    }
    let mut work = start();
    tasks.try_for_each(|task| take(work(task)?))
}

/// Each item's result, in order, made on all cores.
pub fn each<T: Send, Done: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> Done + Sync,
) -> Result<Vec<Done>> {
    let (mut all, work) = (Vec::new(), &work);
    let start = || move |batch: Vec<T>| Ok(batch.into_iter().map(work).collect::<Vec<_>>());
    map(all_cores(), batches(items, 16), start, |done| {
        all.extend(done);
        Ok(())
    })?;
    Ok(all)
}

/// Like [`map`], for work that needs more stack than the caller may have.
pub fn map_with_stack<Task, Done: Send, Work: FnMut(Task) -> Result<Done>>(
    threads: usize,
    stack_bytes: usize,
    tasks: impl Iterator<Item = Task> + Send,
    start: impl Fn() -> Work + Sync,
    mut take: impl FnMut(Done) -> Result<()>,
) -> Result<()> {
    let (queue, places) = sync_channel(2 * threads);
    // The queue closes, and so ends the taking, when the last thread drops its share of it.
    let source = std::sync::Arc::new(Mutex::new((tasks.fuse(), queue)));
    thread::scope(|scope| {
        let places = places;
        for source in std::iter::repeat_n(source, threads) {
            let start = &start;
            let next = move || {
                let mut source = source.lock().ok()?;
                let (task, (done, place)) = (source.0.next()?, sync_channel(1));
                source.1.send(place).ok().map(|()| (task, done))
            };
            thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, move || {
                let mut work = start();
                while let Some((task, done)) = next() {
                    _ = done.send(work(task));
                }
            })?;
        }
        places.into_iter().try_for_each(|place| take(place.recv().map_err(|_| Error::new("a thread failed"))??))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_come_in_order_and_the_first_error_stops_endless_work() {
        for threads in [1, 2, 7] {
            let (started, mut taken) = (AtomicUsize::new(0), Vec::new());
            let work = |task: usize| {
                started.fetch_add(1, Ordering::Relaxed);
                if task < 500 { Ok(task) } else { Err(Error::new(task.to_string())) }
            };
            let take = |done| {
                taken.push(done);
                Ok(())
            };
            assert_eq!(map(threads, 0.., || work, take).unwrap_err().to_string(), "500");
            assert!(taken.into_iter().eq(0..500));
            assert!(started.into_inner() <= 501 + 2 * threads);
        }
    }
}
