//! UCSC's chain files.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{in_file, text};
use crate::core::{Chain, Interval, examples};

pub fn read(path: &Path) -> Result<Vec<Chain>> {
    in_file(path, || {
        // While a chain is open: where its next block starts in each genome, and where it ends in the target.
        let (mut chains, mut open) = (Vec::<Chain>::new(), None::<[u64; 3]>);
        for (number, line) in text::content_lines(&text::read(path)?) {
            let fields: Vec<&str> = line.split_whitespace().collect();
            let wrong = || format!("line {number}: {} does not continue a chain file", examples([line]));
            let whole =
                |field: usize| fields.get(field).map_or(Some(0), |text| Interval::coordinate(text)).with_context(wrong);
            match (fields[0], fields.len(), open, chains.last_mut()) {
                ("chain", 12 | 13, None, _) => {
                    let source = Interval { contig: fields[2].to_owned(), start: whole(5)?, end: whole(6)? };
                    ensure!(source.start < source.end && fields[4] == "+" && whole(11)? <= whole(8)?, wrong());
                    open = Some([source.start, whole(10)?, whole(11)?]);
                    let reversed_within = Some(whole(8)?).filter(|_| fields[9] == "-");
                    chains.push(Chain {
                        source,
                        target_contig: fields[7].to_owned(),
                        reversed_within,
                        blocks: Vec::new(),
                    });
                }
                (_, 1 | 3, Some([source, target, target_end]), Some(chain)) => {
                    let length = whole(0)?;
                    chain.blocks.push([source, target, length]);
                    let next = [source + length + whole(1)?, target + length + whole(2)?, target_end];
                    ensure!(next[0] <= chain.source.end && next[1] <= target_end, wrong());
                    open = Some(next).filter(|_| fields.len() == 3);
                }
                _ => bail!(wrong()),
            }
        }
        ensure!(!chains.is_empty() && open.is_none(), "it has no chains or ends within one, so it is truncated");
        Ok(chains)
    })
}
