//! A few words that tell most pairs of regions apart: a region has every fact of one that covers it.

use super::matrix::Matrix;

/// With more leaves than this, each difference gets one fact and not three.
const MOST_DETAILED: usize = 12;

/// Some facts about the differences among a region's leaves, one bit each or folded together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signature {
    facts: [u64; 4],
    /// Whether it has every such fact that is true.
    is_complete: bool,
}

impl Signature {
    pub const FACTS: usize = 256;
    /// With more leaves than this, it would be all ones.
    pub(super) const MOST_LEAVES: usize = 22;

    /// Which differences are at most 0, and also which are below 0 and which bounded at all.
    /// A leaf is a row of the matrix plus a constant, where it is that simple.
    pub(super) fn of(
        matrix: &Matrix,
        leaves: &[Option<(usize, i128)>],
        is_exact: bool,
    ) -> Signature {
        let (mask, width) = if leaves.len() <= MOST_DETAILED { (0b111, 3) } else { (1, 1) };
        let (mut facts, mut word, mut shift) = ([0u64; 4], 0, 0);
        for first in leaves {
            for second in leaves {
                if let (&Some((i, above)), &Some((j, below))) = (first, second)
                    && matrix.is_bounded(i, j)
                {
                    let entails = |bound| u64::from(matrix.entails(i, j, bound - above + below));
                    facts[word] |= ((entails(1) | entails(0) << 1 | 1 << 2) & mask) << shift;
                }
                word = (word + 1) % facts.len();
                if word == 0 {
                    shift = if shift + 2 * width > u64::BITS { 0 } else { shift + width };
                }
            }
        }
        Signature { facts, is_complete: is_exact && leaves.iter().all(Option::is_some) }
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    #[inline]
    pub fn has(&self, fact: usize) -> bool {
        self.facts[fact / 64] >> (fact % 64) & 1 == 1
    }

    /// False only if this region cannot cover the other. Both are signatures of the same leaves.
    #[inline]
    pub fn may_cover(&self, narrow: &Signature) -> bool {
        let missing = self.facts.iter().zip(&narrow.facts).map(|(wide, narrow)| wide & !narrow);
        !narrow.is_complete || missing.fold(0, |all, more| all | more) == 0
    }
}
