//! The threads that help the one that runs a search.

use std::cell::RefCell;
use std::sync::Mutex;
use std::thread::JoinHandle;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::machine::{Cx, STACK_RESERVE};

thread_local! {
    /// Z3 stays with the thread that started it, so a helper keeps its context to itself.
    static CONTEXT: RefCell<Option<Cx>> = const { RefCell::new(None) };
}

pub struct Crew {
    pool: Option<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

impl Crew {
    /// Where the system refuses the threads, the search goes on without.
    pub fn hire(helpers: usize) -> Crew {
        let mut threads = Vec::new();
        let pool = ThreadPoolBuilder::new().num_threads(helpers).spawn_handler(|helper| {
            let builder = std::thread::Builder::new().stack_size(2 * STACK_RESERVE);
            builder.spawn(|| helper.run()).map(|thread| threads.push(thread))
        });
        Crew { pool: pool.build().ok(), threads }
    }

    /// Does the work on each item, the first on this thread.
    pub fn each<T: Send>(&self, items: &mut [T], work: impl Fn(&mut T) + Sync) {
        let (Some(pool), [first, rest @ ..]) = (&self.pool, &mut *items) else {
            return items.iter_mut().for_each(work);
        };
        pool.in_place_scope(|scope| {
            rest.iter_mut().for_each(|item| scope.spawn(|_| work(item)));
            work(first);
        });
    }

    /// Does the work on every thread, in that thread's context. Gives the helpers' results too.
    pub fn everywhere<T: Send>(
        &self,
        own: &mut Cx,
        new_context: impl Fn() -> Cx + Sync,
        work: impl Fn(&mut Cx) -> T + Sync,
    ) -> Vec<T> {
        let Some(pool) = &self.pool else { return vec![work(own)] };
        let results = Mutex::new(Vec::new());
        let report = |result| results.lock().expect("no thread has panicked").push(result);
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| {
                CONTEXT.with_borrow_mut(|cx| report(work(cx.get_or_insert_with(&new_context))));
            });
            report(work(own));
        });
        results.into_inner().expect("no thread has panicked")
    }
}

impl Drop for Crew {
    /// A thread must not still be closing Z3 when the process ends.
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
