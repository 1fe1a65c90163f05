//! Exact numbers that cost a machine word until they outgrow it.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

/// An integer or rational of any size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Num {
    Small(i64),
    /// In lowest terms, with a denominator above 1.
    Fraction(i64, u32),
    /// Never a value that the others can hold.
    Big(Arc<BigRational>),
}

type Parts = (i128, i128);

impl Num {
    pub const ZERO: Num = Num::Small(0);
    pub const ONE: Num = Num::Small(1);

    pub fn small(&self) -> Option<i64> {
        match self {
            Num::Small(n) => Some(*n),
            _ => None,
        }
    }

    /// Its numerator and denominator, unless it is big. Products of two of these cannot overflow.
    #[inline]
    pub(super) fn parts(&self) -> Option<Parts> {
        match *self {
            Num::Small(n) => Some((n.into(), 1)),
            Num::Fraction(n, d) => Some((n.into(), d.into())),
            Num::Big(_) => None,
        }
    }

    fn ratio((numerator, denominator): Parts) -> Num {
        let (n, d) = match (i64::try_from(numerator), i64::try_from(denominator)) {
            // Arithmetic on one word is several times as fast.
            (Ok(n), Ok(d)) if n != i64::MIN && d != i64::MIN => {
                let divisor = (n % d).gcd(&d) * d.signum();
                ((n / divisor).into(), (d / divisor).into())
            }
            _ => {
                let divisor = numerator.gcd(&denominator) * denominator.signum();
                (numerator / divisor, denominator / divisor)
            }
        };
        match (i64::try_from(n), u32::try_from(d)) {
            (Ok(n), Ok(1)) => Num::Small(n),
            (Ok(n), Ok(d)) => Num::Fraction(n, d),
            _ => Num::Big(Arc::new(BigRational::new_raw(n.into(), d.into()))),
        }
    }

    pub fn rational(&self) -> BigRational {
        match self {
            Num::Small(n) => BigRational::from_integer((*n).into()),
            Num::Fraction(n, d) => BigRational::new_raw((*n).into(), (*d).into()),
            Num::Big(n) => (**n).clone(),
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(self, Num::Small(0))
    }

    /// Whether it is 1 or -1.
    pub fn is_unit(&self) -> bool {
        matches!(self, Num::Small(1 | -1))
    }

    pub fn is_negative(&self) -> bool {
        match self {
            Num::Small(n) | Num::Fraction(n, _) => *n < 0,
            Num::Big(n) => n.is_negative(),
        }
    }

    pub fn is_integer(&self) -> bool {
        match self {
            Num::Small(_) => true,
            Num::Fraction(..) => false,
            Num::Big(n) => n.is_integer(),
        }
    }

    /// About how many bits it takes to write.
    pub fn bits(&self) -> u64 {
        match self {
            Num::Small(_) | Num::Fraction(..) => 64,
            Num::Big(n) => n.numer().bits() + n.denom().bits(),
        }
    }

    pub fn abs(&self) -> Num {
        if self.is_negative() { -self } else { self.clone() }
    }

    pub fn floor(&self) -> Num {
        match self {
            Num::Small(_) => self.clone(),
            Num::Fraction(n, d) => Num::Small(n.div_euclid((*d).into())),
            Num::Big(n) => n.floor().into(),
        }
    }

    pub fn ceiling(&self) -> Num {
        -&(-self).floor()
    }

    /// Euclidean division, which leaves a remainder that is not negative. The divisor is not 0.
    pub fn quotient(&self, divisor: &Num) -> Num {
        let parts = |(a, b): Parts, (c, d): Parts| ((a * d).div_euclid(b * c), 1);
        self.combine(divisor, i64::checked_div_euclid, parts, |a, b| {
            if b.is_negative() { (a / b).ceil() } else { (a / b).floor() }
        })
    }

    pub fn remainder(&self, divisor: &Num) -> Num {
        self - &(&self.quotient(divisor) * divisor)
    }

    /// The largest number of which both are whole multiples.
    pub fn gcd(&self, other: &Num) -> Num {
        let small = |a: i64, b: i64| a.unsigned_abs().gcd(&b.unsigned_abs()).try_into().ok();
        let parts = |(a, b): Parts, (c, d): Parts| (a.gcd(&c), b.lcm(&d));
        self.combine(other, small, parts, |a, b| {
            BigRational::new(a.numer().gcd(b.numer()), a.denom().lcm(b.denom()))
        })
    }

    /// All its decimal digits, if they end.
    pub fn decimal(&self) -> Option<String> {
        if let Num::Small(n) = self {
            return Some(n.to_string());
        }
        let n = self.rational();
        let twos = n.denom().trailing_zeros().unwrap_or(0);
        let (mut rest, mut fives) = (n.denom() >> twos, 0);
        while (&rest % 5u8).is_zero() {
            rest /= 5u8;
            fives += 1;
        }
        if !rest.is_one() {
            return None;
        }
        let places = twos.max(fives) as usize;
        let digits =
            (n.numer().abs() * BigInt::from(10).pow(places as u32) / n.denom()).to_string();
        let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if n.is_negative() { "-" } else { "" };
        let point = if places > 0 { "." } else { "" };
        Some(format!("{sign}{whole}{point}{fraction}"))
    }

    #[inline]
    fn combine(
        &self,
        other: &Num,
        small: impl FnOnce(i64, i64) -> Option<i64>,
        parts: impl FnOnce(Parts, Parts) -> Parts,
        big: fn(BigRational, BigRational) -> BigRational,
    ) -> Num {
        if let (Num::Small(a), Num::Small(b)) = (self, other)
            && let Some(result) = small(*a, *b)
        {
            return Num::Small(result);
        }
        self.combine_slowly(other, parts, big)
    }

    #[inline(never)]
    fn compare_slowly(&self, other: &Num) -> Ordering {
        match (self.parts(), other.parts()) {
            (Some((a, b)), Some((c, d))) => (a * d).cmp(&(c * b)),
            _ => self.rational().cmp(&other.rational()),
        }
    }

    #[inline(never)]
    fn combine_slowly(
        &self,
        other: &Num,
        parts: impl FnOnce(Parts, Parts) -> Parts,
        big: fn(BigRational, BigRational) -> BigRational,
    ) -> Num {
        let (Some(a), Some(b)) = (self.parts(), other.parts()) else {
            return big(self.rational(), other.rational()).into();
        };
        // Most operands in a sparse sum are 0 or 1, which need no reducing.
        match parts(a, b) {
            (0, _) => Num::ZERO,
            result if result == a => self.clone(),
            result if result == b => other.clone(),
            result => Num::ratio(result),
        }
    }
}

impl From<BigRational> for Num {
    fn from(n: BigRational) -> Num {
        match (n.numer().to_i64(), n.denom().to_u32()) {
            (Some(small), Some(1)) => Num::Small(small),
            (Some(numerator), Some(denominator)) => Num::Fraction(numerator, denominator),
            _ => Num::Big(Arc::new(n)),
        }
    }
}

impl Hash for Num {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Num::Small(n) => n.hash(state),
            Num::Fraction(n, d) => (n, d).hash(state),
            Num::Big(n) => n.hash(state),
        }
    }
}

impl From<i128> for Num {
    fn from(n: i128) -> Num {
        i64::try_from(n).map_or_else(|_| BigRational::from_integer(n.into()).into(), Num::Small)
    }
}

impl Add for &Num {
    type Output = Num;
    #[inline]
    fn add(self, other: &Num) -> Num {
        self.combine(other, i64::checked_add, |(a, b), (c, d)| (a * d + c * b, b * d), |a, b| a + b)
    }
}

impl Sub for &Num {
    type Output = Num;
    #[inline]
    fn sub(self, other: &Num) -> Num {
        self.combine(other, i64::checked_sub, |(a, b), (c, d)| (a * d - c * b, b * d), |a, b| a - b)
    }
}

impl Mul for &Num {
    type Output = Num;
    #[inline]
    fn mul(self, other: &Num) -> Num {
        self.combine(other, i64::checked_mul, |(a, b), (c, d)| (a * c, b * d), |a, b| a * b)
    }
}

/// Exact division; the divisor is not 0.
impl Div for &Num {
    type Output = Num;
    #[inline]
    fn div(self, other: &Num) -> Num {
        let small = |a: i64, b| (a.checked_rem(b)? == 0).then(|| a / b);
        self.combine(other, small, |(a, b), (c, d)| (a * d, b * c), |a, b| a / b)
    }
}

impl Neg for &Num {
    type Output = Num;
    #[inline]
    fn neg(self) -> Num {
        match self {
            Num::Fraction(n, d) if *n != i64::MIN => Num::Fraction(-n, *d),
            _ => &Num::ZERO - self,
        }
    }
}

impl Ord for Num {
    #[inline]
    fn cmp(&self, other: &Num) -> Ordering {
        match (self, other) {
            (Num::Small(a), Num::Small(b)) => a.cmp(b),
            _ => self.compare_slowly(other),
        }
    }
}

impl PartialOrd for Num {
    #[inline]
    fn partial_cmp(&self, other: &Num) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Num {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.decimal().unwrap_or_else(|| self.rational().to_string()))
    }
}
