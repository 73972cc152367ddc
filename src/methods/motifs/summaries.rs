//! The motifs' z-scores over all spots and within groups, gathered as the spots go by.

pub struct Summaries {
    /// For each group and then for all spots: their number, and each motif's sum and squares.
    moments: Vec<(f64, Vec<[f64; 2]>)>,
    motifs: usize,
}

impl Summaries {
    pub fn new(motifs: usize, groups: usize) -> Self {
        Self { moments: vec![(0.0, vec![[0.0; 2]; motifs]); groups + 1], motifs }
    }

    /// `z` is spots by motifs.
    pub fn add(&mut self, z: &[f32], groups: impl Iterator<Item = Option<u32>>) {
        let all = self.moments.len() - 1;
        for (z, group) in z.chunks_exact(self.motifs).zip(groups) {
            for set in group.map(|group| group as usize).into_iter().chain([all]) {
                let (spots, moments) = &mut self.moments[set];
                *spots += 1.0;
                for ([sum, squares], &z) in moments.iter_mut().zip(z) {
                    (*sum, *squares) = (*sum + f64::from(z), *squares + f64::from(z).powi(2));
                }
            }
        }
    }

    pub fn mean(&self, group: usize, motif: usize) -> f64 {
        let (spots, moments) = &self.moments[group];
        moments[motif][0] / spots
    }

    /// The standard deviation over all spots.
    pub fn variability(&self, motif: usize) -> f64 {
        let (spots, moments) = &self.moments[self.moments.len() - 1];
        let [sum, squares] = moments[motif];
        ((squares - sum * sum / spots) / (spots - 1.0)).max(0.0).sqrt()
    }
}
