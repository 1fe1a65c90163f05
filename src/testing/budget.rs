//! The time of an on-the-fly run, of which planning may not take the share that testing needs.

use std::time::{Duration, Instant};

pub struct Budget {
    duration: Option<Duration>,
    started: Instant,
    planning: Duration,
}

impl Budget {
    pub fn start(duration: Option<Duration>) -> Budget {
        Budget { duration, started: Instant::now(), planning: Duration::ZERO }
    }

    /// Whether the time is up, and at least half of it went to the system.
    pub fn is_spent(&self) -> bool {
        self.duration.is_some_and(|duration| {
            let elapsed = self.started.elapsed();
            elapsed > duration && elapsed.saturating_sub(self.planning) > duration / 2
        })
    }

    /// Plans, with a deadline, unless planning is ahead of testing by a quarter of the time.
    pub fn plan<T>(&mut self, work: impl FnOnce(Option<Instant>) -> T) -> Option<T> {
        let Some(duration) = self.duration else { return Some(work(None)) };
        let now = Instant::now();
        let testing = (now - self.started).saturating_sub(self.planning);
        let left = testing.saturating_add(duration / 4).checked_sub(self.planning)?;
        let result = work(now.checked_add(left));
        self.planning += now.elapsed();
        Some(result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_plan_ends_the_planning_and_not_the_testing() {
        let [duration, elapsed] = [2, 3].map(Duration::from_secs);
        let started = Instant::now() - elapsed;
        let mut budget = Budget { duration: Some(duration), started, planning: 100 * elapsed };
        assert!(!budget.is_spent());
        assert_eq!(budget.plan(|_| ()), None);
        budget.planning = elapsed / 3;
        assert!(budget.is_spent());
        assert_eq!(budget.plan(|_| ()), Some(()));
    }
}
