//! xoshiro256** (Blackman and Vigna), seeded and scaled so that a seed gives Lua 5.4's sequence.

/// Outputs dropped after seeding, so that similar seeds diverge.
const WARM_UP: usize = 16;

#[derive(Clone, Debug)]
pub struct Random([u64; 4]);

impl Random {
    /// The state after `math.randomseed(first, second)`. Lua's default for `second` is 0.
    pub fn new(first: i64, second: i64) -> Self {
        // The constant keeps the state from being all zeros.
        let mut random = Self([first as u64, 0xff, second as u64, 0]);
        for _ in 0..WARM_UP {
            random.next_bits();
        }
        random
    }

    /// `math.random(0)`.
    #[inline]
    pub fn next_bits(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), (b ^ d).rotate_left(45)];
        b.wrapping_mul(5).rotate_left(7).wrapping_mul(9)
    }

    /// `math.random()`: uniform in [0, 1).
    #[inline]
    pub fn next_float(&mut self) -> f64 {
        (self.next_bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// `math.random(low, high)`, or `None` if the interval is empty. As in Lua, that too uses up an output.
    #[inline]
    pub fn next_in_range(&mut self, low: i64, high: i64) -> Option<i64> {
        let mut bits = self.next_bits();
        if low > high {
            return None;
        }
        let span = high.abs_diff(low);
        let mask = u64::MAX.unbounded_shr(span.leading_zeros());
        while bits & mask > span {
            bits = self.next_bits();
        }
        Some(low.wrapping_add_unsigned(bits & mask))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_luas_sequence() {
        let mut random = Random::new(42, 0);
        assert_eq!(random.next_bits() as i64, -1276290044721465627);
        assert_eq!(random.next_float(), 0.4517838993592431);
        assert_eq!([(); 6].map(|()| random.next_in_range(1, 100).unwrap()), [76, 86, 54, 64, 7, 25]);
        assert_eq!(random.next_in_range(i64::MIN, i64::MAX), Some(-5653030306211387134));
        assert_eq!(random.next_in_range(7, 7), Some(7));
        assert_eq!(random.next_in_range(1, 0), None);
    }
}
