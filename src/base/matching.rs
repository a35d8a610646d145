//! Pairs the calls that are due with those that were made.

/// A largest one-to-one matching: for each item on the right, its partner on the left. Equal items keep their order.
pub fn matching(left: usize, right: usize, fits: impl Fn(usize, usize) -> bool) -> Vec<Option<usize>> {
    fn place(
        own: usize,
        partners: &mut [Option<usize>],
        tried: &mut [bool],
        fits: &impl Fn(usize, usize) -> bool,
    ) -> bool {
        let free = (0..partners.len()).find(|&other| partners[other].is_none() && fits(own, other));
        let found = free.or_else(|| {
            (0..partners.len()).find(|&other| {
                fits(own, other)
                    && !std::mem::replace(&mut tried[other], true)
                    && partners[other].is_some_and(|holder| place(holder, partners, tried, fits))
            })
        });
        found.inspect(|&other| partners[other] = Some(own)).is_some()
    }
    let mut partners = vec![None; right];
    for own in 0..left {
        place(own, &mut partners, &mut vec![false; right], &fits);
    }
    partners
}

#[cfg(test)]
mod tests {
    use super::matching;
    use crate::base::random::{Dice, Draw};

    /// The most pairs that the left items from `own` on can make, by trying every way.
    fn most(own: usize, fits: &[Vec<bool>], taken: u32) -> usize {
        let Some(row) = fits.get(own) else { return 0 };
        let free = (0..row.len()).filter(|&other| row[other] && taken & (1 << other) == 0);
        free.map(|other| 1 + most(own + 1, fits, taken | (1 << other))).fold(most(own + 1, fits, taken), usize::max)
    }

    #[test]
    fn no_other_matching_has_more_pairs() {
        let mut dice = Dice(1);
        for _ in 0..1000 {
            let (left, right, density) = (dice.below(6), dice.below(6), dice.unit());
            let fits: Vec<Vec<bool>> = (0..left).map(|_| (0..right).map(|_| dice.chance(density)).collect()).collect();
            let partners = matching(left, right, |own, other| fits[own][other]);
            assert!((0..right).all(|other| partners[other].is_none_or(|own| fits[own][other])), "{fits:?}");
            let paired: std::collections::BTreeSet<_> = partners.iter().flatten().collect();
            assert_eq!([paired.len(), partners.iter().flatten().count()], [most(0, &fits, 0); 2], "{fits:?}");
        }
    }

    #[test]
    fn a_call_that_fits_either_write_is_left_to_the_one_that_needs_it() {
        assert_eq!(matching(2, 2, |own, other| other == 0 || own == 0), [Some(1), Some(0)]);
        assert_eq!(matching(2, 3, |_, _| true), [Some(0), Some(1), None]);
        assert_eq!(matching(2, 2, |_, other| other == 0), [Some(0), None]);
    }
}
