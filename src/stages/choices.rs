//! The science's enums as values of flags.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::core::Modality;
use crate::core::model::Weighting;
use crate::formats::matrix::Rows;
use crate::methods::counting::Rule;
use crate::methods::recipe::Similarity;
use crate::methods::spatial_graph::GraphRule;

/// Each name is the one that serde writes into the plan.
macro_rules! choices {
    ($kind:ty { $($variant:ident = $name:literal $(: $help:literal)?),+ $(,)? }) => {
        impl ValueEnum for $kind {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                Some(match self { $(Self::$variant => PossibleValue::new($name)$(.help($help))?),+ })
            }
        }
    };
}

choices!(Rows { Spots = "spots", Features = "features" });
choices!(Modality { Peaks = "peaks", Genes = "genes" });
choices!(Similarity { Cosine = "cosine", Euclidean = "euclidean" });
choices!(Weighting {
    Signac = "signac": "ln(1 + scale (x / r) (N / c)), Signac's default",
    LogIdf = "log-idf": "(x / r) ln(1 + N / c)",
    UnitLength = "unit-length": "x ln(N / spots with the peak), each spot scaled to unit length",
    LogOnly = "log-only": "ln(1 + scale x / r), with no inverse frequency",
});
choices!(Rule {
    Paired = "paired": "One if either end of a fragment lies in the peak",
    Insertion = "insertion": "One for each end that lies in the peak (cut sites)",
    Overlap = "overlap": "One if the fragment shares a base with the peak",
});
choices!(GraphRule {
    Auto = "auto": "For INSTINCT the first ring on a grid; otherwise the nearest",
    Published = "published": "`smallest-distance` for INSTINCT, and `nearest` for spatiAlign",
    Nearest = "nearest": "A fixed number of nearest spots",
    SmallestDistance = "smallest-distance": "INSTINCT's: within a multiple of the slice's smallest distance",
});

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: ValueEnum + serde::Serialize>() {
        for variant in T::value_variants() {
            assert_eq!(serde_json::to_value(variant).unwrap(), variant.to_possible_value().unwrap().get_name());
        }
    }

    #[test]
    fn a_stored_choice_is_read_back_as_a_flag() {
        [check::<Modality>, check::<Similarity>, check::<Weighting>, check::<Rule>, check::<GraphRule>]
            .iter()
            .for_each(|check| check());
    }
}
