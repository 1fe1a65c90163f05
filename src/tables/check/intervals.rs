//! Sets that are unions of intervals.

use itertools::Itertools;
use smallvec::SmallVec;

/// Half-open intervals that are in order, are not empty and do not touch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Intervals<T = u32>(SmallVec<[(T, T); 1]>);

impl<T: Ord + Clone> FromIterator<(T, T)> for Intervals<T> {
    fn from_iter<I: IntoIterator<Item = (T, T)>>(intervals: I) -> Self {
        let mut all: SmallVec<[_; 4]> =
            intervals.into_iter().filter(|(start, end)| start < end).collect();
        all.sort();
        let join =
            |a: (T, T), b: (T, T)| if b.0 <= a.1 { Ok((a.0, a.1.max(b.1))) } else { Err((a, b)) };
        Intervals(all.into_iter().coalesce(join).collect())
    }
}

impl<T: Ord + Clone> Intervals<T> {
    pub fn between(start: T, end: T) -> Self {
        [(start, end)].into_iter().collect()
    }

    pub fn parts(&self) -> &[(T, T)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The parts that meet an interval.
    fn around<'a>(&'a self, (start, end): &'a (T, T)) -> impl Iterator<Item = &'a (T, T)> {
        let first = self.0.partition_point(|(_, own_end)| own_end <= start);
        self.0[first..].iter().take_while(move |(own_start, _)| own_start < end)
    }

    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        match (self.parts(), other.parts()) {
            ([a], [b]) => a.0 < b.1 && b.0 < a.1,
            _ => other.0.iter().any(|part| self.around(part).next().is_some()),
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        let has = |part: &(T, T)| {
            self.around(part).next().is_some_and(|own| own.0 <= part.0 && part.1 <= own.1)
        };
        other.0.iter().all(has)
    }

    pub fn and(&self, other: &Self) -> Self {
        let clip = |part: &(T, T), own: &(T, T)| {
            ((&own.0).max(&part.0).clone(), (&own.1).min(&part.1).clone())
        };
        other.0.iter().flat_map(|part| self.around(part).map(move |own| clip(part, own))).collect()
    }

    pub fn without(&self, other: &Self) -> Self {
        let rest = |part| {
            let inner = other.around(part).flat_map(|(start, end)| [start, end]);
            [&part.0].into_iter().chain(inner).chain([&part.1]).cloned().tuples()
        };
        self.0.iter().flat_map(rest).collect()
    }
}
