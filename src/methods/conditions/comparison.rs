//! From a study's design to its replicates, and to a linear model for each condition against the baseline.

use anyhow::{Context, Result, bail};

use super::fit::{Fitter, Model};
use crate::core::{Design, Labels, distinct, examples};

/// All sections of one subject in one condition.
pub struct Replicate {
    pub subject: String,
    pub condition: String,
    pub slices: Vec<usize>,
}

pub struct Comparison {
    pub baseline: String,
    /// The baseline's come first.
    pub replicates: Vec<Replicate>,
    pub contrasts: Vec<Contrast>,
    /// The compared slices of each batch, if any replicate lies in several. Otherwise none.
    pub straddled_batches: Vec<Vec<usize>>,
}

/// One condition against the baseline.
pub struct Contrast {
    pub condition: String,
    members: Vec<Member>,
    /// Whether only the subjects that are on both sides tell the effect.
    pub rests_on_pairs: bool,
}

/// A replicate, as one contrast sees it.
struct Member {
    replicate: usize,
    subject: u32,
    /// The baseline is 0, the contrast's condition 1, and any others follow.
    condition: usize,
    /// Each slice with its batch.
    slices: Vec<(usize, u32)>,
}

impl Comparison {
    /// Refuses a design in which a condition cannot be told from the batches. `baseline` counts the design's conditions.
    pub fn new(design: &Design, baseline: usize) -> Result<Self> {
        let mut conditions = design.condition_names();
        if conditions.len() < 2 {
            bail!("there is nothing to compare; give the sheet a column `condition` with two or more conditions");
        }
        conditions[..=baseline].rotate_right(1);
        let batches = batches(design)?;
        let of_condition = |&condition: &&str| {
            let slices: Vec<usize> =
                (0..design.samples.len()).filter(|&own| design.conditions[own].as_deref() == Some(condition)).collect();
            let replicate = |subject: &String| Replicate {
                subject: subject.clone(),
                condition: condition.to_owned(),
                slices: slices.iter().copied().filter(|&slice| design.subjects[slice] == *subject).collect(),
            };
            distinct(slices.iter().map(|&slice| &design.subjects[slice])).into_iter().map(replicate).collect::<Vec<_>>()
        };
        let replicates: Vec<Replicate> = conditions.iter().flat_map(of_condition).collect();
        let contrast = |&condition: &&str| {
            let pair = [conditions[0], condition];
            // METHOD: the other conditions come in only if it takes them to link the batches of these two.
            let candidates = [pair.to_vec(), distinct(pair.into_iter().chain(conditions.iter().copied()))];
            let mut contrasts = candidates.iter().map(|used| Contrast::new(used, &replicates, &batches));
            contrasts.find(|contrast| contrast.model(|_| 1, 1).is_some()).with_context(|| confounded(design, pair))
        };
        let contrasts = conditions[1..].iter().map(contrast).collect::<Result<_>>()?;
        let mut straddled_batches = Vec::new();
        if replicates.iter().any(|own| own.slices.iter().any(|&slice| batches[slice] != batches[own.slices[0]])) {
            straddled_batches.resize(batches.iter().max().map_or(0, |&last| last as usize + 1), Vec::new());
            let slices = replicates.iter().flat_map(|own| &own.slices);
            slices.for_each(|&slice| straddled_batches[batches[slice] as usize].push(slice));
        }
        Ok(Self { baseline: conditions[0].to_owned(), replicates, contrasts, straddled_batches })
    }

    /// A settings file or a workflow engine may have taken the name for a number, or for true or false.
    pub fn find_baseline(conditions: &[&str], name: &str) -> Result<usize> {
        let is_alike = |own: &&str| {
            own.to_lowercase() == name.trim().to_lowercase()
                || own.parse::<f64>().is_ok_and(|number| name.trim().parse() == Ok(number))
        };
        let place = conditions.iter().position(|&own| own == name).or(conditions.iter().position(is_alike));
        place.with_context(|| format!("--baseline {name:?} is not among the conditions ({})", examples(conditions)))
    }
}

/// Each slice's batch as a number.
fn batches(design: &Design) -> Result<Vec<u32>> {
    let compared = || (0..design.samples.len()).filter(|&slice| design.conditions[slice].is_some());
    let lacking = compared().find(|&slice| design.batches[slice].is_none());
    if let Some(slice) = lacking.filter(|_| compared().any(|slice| design.batches[slice].is_some())) {
        bail!(
            "sample {:?} has no `batch`, but others have; give it for all slices that have a condition, or for none",
            design.samples[slice]
        );
    }
    Ok(Labels::from_names(&design.batches).codes.into_iter().map(Option::unwrap_or_default).collect())
}

fn confounded(design: &Design, [baseline, condition]: [&str; 2]) -> String {
    let batches_of = |condition: &str| {
        let slices = design.conditions.iter().zip(&design.batches);
        examples(distinct(slices.filter(|(own, _)| own.as_deref() == Some(condition)).filter_map(|own| own.1.as_ref())))
    };
    format!(
        "condition {condition:?} is confounded with `batch`: its batches are {}, and those of {baseline:?} are {}, so \
         no test can tell a difference between the two from one between batches. Add slices that put both in one \
         batch, or, if you are sure that the batches do not matter, rename the column `batch`",
        batches_of(condition),
        batches_of(baseline)
    )
}

impl Contrast {
    /// `conditions` start with the baseline and the contrast's own.
    fn new(conditions: &[&str], replicates: &[Replicate], batches: &[u32]) -> Self {
        let subjects = Labels::from_names(&replicates.iter().map(|own| Some(&own.subject)).collect::<Vec<_>>());
        let member = |(replicate, own): (usize, &Replicate)| {
            Some(Member {
                replicate,
                subject: subjects.codes[replicate]?,
                condition: conditions.iter().position(|&name| name == own.condition)?,
                slices: own.slices.iter().map(|&slice| (slice, batches[slice])).collect(),
            })
        };
        let members = replicates.iter().enumerate().filter_map(member).collect();
        let mut contrast = Self { condition: conditions[1].to_owned(), members, rests_on_pairs: false };
        // METHOD: unpaired subjects bring in the variation between subjects, so they count only where they are the most.
        let (pairs, [own, others]) = (contrast.pairs(), contrast.subjects());
        contrast.rests_on_pairs = pairs > 1 && 2 * pairs >= own.min(others);
        contrast
    }

    /// Of the condition and of the baseline, in the whole design.
    pub fn subjects(&self) -> [usize; 2] {
        [1, 0].map(|side| self.members.iter().filter(|member| member.condition == side).count())
    }

    /// The subjects that are on both sides.
    pub fn pairs(&self) -> usize {
        let of_sides = self.members.iter().filter(|member| member.condition < 2).map(|member| member.subject);
        of_sides.clone().count() - distinct(of_sides).len()
    }

    /// Whether [`Self::model`], if there is one, leaves any freedom by which to judge how subjects vary.
    pub fn is_replicated(&self, spots: impl Fn(usize) -> usize, fewest: usize) -> Option<bool> {
        self.model(spots, fewest).map(|model| model.is_replicated())
    }

    /// The model of the replicates that have enough of the slices' `spots`, if it can tell the condition's effect.
    ///
    /// METHOD: a subject in two conditions has an effect of its own. So do the others if the test rests on the pairs;
    /// if not, they share one. A replicate in several batches has each batch's effect by its share of the sections.
    pub(super) fn model(&self, spots: impl Fn(usize) -> usize, fewest: usize) -> Option<Model> {
        let has_enough = |member: &&Member| member.slices.iter().map(|own| spots(own.0)).sum::<usize>() >= fewest;
        let members: Vec<&Member> = self.members.iter().filter(has_enough).collect();
        let is_paired = |subject: &u32| {
            self.rests_on_pairs || members.iter().filter(|member| member.subject == *subject).count() > 1
        };
        let paired = distinct(members.iter().map(|member| member.subject).filter(is_paired));
        let batches = distinct(members.iter().flat_map(|member| &member.slices).map(|&(_, batch)| batch));
        let last_condition = members.iter().map(|member| member.condition).max()?;
        // The subjects come first, which keeps the elimination sparse, and the contrast's condition last.
        let columns = paired.len() + 1 + batches.len() + last_condition;
        let row = |member: &&Member| {
            let mut row = vec![(paired.iter().position(|&own| own == member.subject).unwrap_or(paired.len()), 1.0)];
            let sections = || member.slices.iter().filter(|&&(slice, _)| spots(slice) > 0);
            let share = |batch| sections().filter(|own| own.1 == batch).count() as f64 / sections().count() as f64;
            row.extend((paired.len() + 1..).zip(batches.iter().map(|&batch| share(batch))).filter(|own| own.1 > 0.0));
            row.extend((member.condition > 0).then(|| (columns - member.condition, 1.0)));
            row
        };
        let subjects = [1, 0].map(|side| members.iter().filter(|member| member.condition == side).count() as u32);
        let model = Model {
            replicates: members.iter().map(|member| member.replicate).collect(),
            subjects,
            has_lone_subject: subjects.iter().zip(self.subjects()).any(|(&left, all)| left == 1 && all > 1),
            rows: members.iter().map(row).collect(),
            columns,
        };
        let independent = Fitter::default().independent_columns(&model);
        (!model.subjects.contains(&0) && independent.last() == Some(&(columns - 1))).then(|| model.keep(&independent))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Each word is a slice, and its letters are its condition, its subject and any batch.
    pub fn design(slices: &str) -> Design {
        let column = |place: usize| slices.split(' ').map(move |word| word.get(place..=place).map(str::to_owned));
        Design {
            samples: (0..slices.split(' ').count()).map(|slice| slice.to_string()).collect(),
            conditions: column(0).map(|own| own.filter(|name| name != "-")).collect(),
            subjects: column(1).flatten().collect(),
            batches: column(2).collect(),
            others: Vec::new(),
        }
    }

    #[test]
    fn the_freedom_is_that_of_the_subjects() {
        for (slices, subjects, freedom) in [
            ("a1 a1 a2 a2 b3 b3 b4 b4", [2, 2], 2),
            ("a1 a1 a1 b2 b2", [1, 1], 0),
            ("a1 b2 b3 b4 -5", [3, 1], 2),
            ("a1 b1 a2 b2 a3 b3", [3, 3], 2),
            ("a1 b1 a2 a3 b4 b5", [3, 3], 3),
            ("a1 b1 a2 b2 a3 b3 a4 b5", [4, 4], 2),
            ("a1x b1x a2y b2y a3z b3z", [3, 3], 2),
            ("a1x a2y b3x b4y", [2, 2], 1),
            ("a1x a1y a2x a2y b3x b3y b4x b4y", [2, 2], 2),
            // Donors against patients who each gave two conditions.
            ("a1 a2 b3 c3 b4 c4", [2, 2], 2),
            // Only the third condition links the batches.
            ("a1x a2x b3y b4y c5x c6y", [2, 2], 2),
        ] {
            let comparison = Comparison::new(&design(slices), 0).unwrap();
            let model = comparison.contrasts[0].model(|_| 1, 1).unwrap();
            assert_eq!((model.subjects, model.freedom()), (subjects, freedom), "{slices}");
        }
    }

    #[test]
    fn a_condition_that_batches_explain_is_refused() {
        for slices in ["a1x a2x b3y b4y", "a1w a2x b3y b4z", "a1x b1y a2x b2y", "a1x b2x c3y c4y", "a1x b2y -3x"] {
            let fault = Comparison::new(&design(slices), 0).err().unwrap().to_string();
            assert!(fault.contains("confounded"), "{slices}");
        }
    }

    #[test]
    fn the_baseline_is_found_as_an_engine_may_spell_it() {
        let find = |name| Comparison::find_baseline(&["0.50", "True", "007"], name).ok();
        assert_eq!(["0.5", "true", "7", "8"].map(find), [Some(0), Some(1), Some(2), None]);
    }
}
