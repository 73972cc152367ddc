//! The Leiden algorithm on weighted modularity, from Traag, Waltman and van Eck (2019).
//!
//! A pass moves nodes between communities, splits each community into well-connected parts, and
//! repeats on the graph of those parts. Passes repeat until one gains next to nothing. Each is about O(edges).

use std::collections::VecDeque;

use rand::seq::SliceRandom;

use super::cluster_count;
use super::numbering::renumber;
use crate::core::Csr;
use crate::numerics::nearest::ExactLimit;
use crate::numerics::random::{Random, stream};

/// A move must gain this much weight, so that rounding cannot make nodes swap for ever.
const LEAST_GAIN: f64 = 1e-9;
/// In modularity. On a large graph, every pass finds a node or two to move.
const LEAST_PASS_GAIN: f64 = 5e-4;

/// Each node's community in a symmetric graph. Without a limit it goes on until no node moves.
pub fn leiden(graph: &Csr<f32>, resolution: f64, limit: ExactLimit, seed: u64) -> Vec<u32> {
    let strengths: Vec<f64> =
        (0..graph.rows()).map(|node| graph.entries(node).map(|(_, weight)| f64::from(weight)).sum()).collect();
    let total = strengths.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let level = Level { graph, strengths: &strengths, penalty: resolution / total };
    let mut communities: Vec<u32> = (0..graph.rows() as u32).collect();
    let (random, least_gain) = (&mut stream(seed, 0), if limit.is_off() { 0.0 } else { LEAST_PASS_GAIN * total });
    while 2.0 * level.improve(&mut communities, random) > least_gain {}
    communities
}

/// Searches for the resolution that gives `wanted` communities, and returns the closest that it finds.
pub fn leiden_with_count(graph: &Csr<f32>, wanted: usize, limit: ExactLimit, seed: u64) -> Vec<u32> {
    let (mut low, mut high) = (1e-4f64, 1e3f64);
    let mut closest = Vec::new();
    for _ in 0..16 {
        let resolution = (low * high).sqrt();
        let communities = leiden(graph, resolution, limit, seed);
        let found = cluster_count(&communities);
        if closest.is_empty() || found.abs_diff(wanted) < cluster_count(&closest).abs_diff(wanted) {
            closest = communities;
        }
        match found.cmp(&wanted) {
            std::cmp::Ordering::Equal => break,
            std::cmp::Ordering::Less => low = resolution,
            std::cmp::Ordering::Greater => high = resolution,
        }
    }
    closest
}

/// The graph at one level of aggregation, without self loops. Those count only in `strengths`.
struct Level<'a> {
    graph: &'a Csr<f32>,
    strengths: &'a [f64],
    /// The resolution over the total strength: the weight expected between two units of strength.
    penalty: f64,
}

impl Level<'_> {
    /// One pass from this level up. Returns the weight that its moves gained.
    fn improve(&self, communities: &mut [u32], random: &mut Random) -> f64 {
        let gained = self.move_nodes(communities, random);
        renumber(communities);
        let mut parts = self.refine(communities, random);
        let count = renumber(&mut parts);
        if count == communities.len() {
            return gained;
        }
        let (graph, strengths) = self.aggregate(&parts, count);
        let mut of_parts = vec![0; count];
        parts.iter().zip(communities.iter()).for_each(|(&part, &community)| of_parts[part as usize] = community);
        let gained_above =
            Level { graph: &graph, strengths: &strengths, penalty: self.penalty }.improve(&mut of_parts, random);
        communities.iter_mut().zip(parts).for_each(|(community, part)| *community = of_parts[part as usize]);
        gained + gained_above
    }

    fn shuffled_nodes(&self, random: &mut Random) -> Vec<usize> {
        let mut nodes: Vec<usize> = (0..self.graph.rows()).collect();
        nodes.shuffle(random);
        nodes
    }

    fn strengths_of(&self, groups: &[u32]) -> Vec<f64> {
        let mut totals = vec![0.0; groups.len()];
        groups.iter().zip(self.strengths).for_each(|(&group, strength)| totals[group as usize] += strength);
        totals
    }

    fn move_nodes(&self, communities: &mut [u32], random: &mut Random) -> f64 {
        let nodes = communities.len();
        let (mut totals, mut sizes) = (self.strengths_of(communities), vec![0u32; nodes]);
        communities.iter().for_each(|&community| sizes[community as usize] += 1);
        let mut empty: Vec<usize> = (0..nodes).filter(|&community| sizes[community] == 0).collect();
        let (mut queue, mut queued) = (VecDeque::from(self.shuffled_nodes(random)), vec![true; nodes]);
        let (mut links, mut gained) = (Links::new(nodes), 0.0);
        while let Some(node) = queue.pop_front() {
            queued[node] = false;
            let (old, strength) = (communities[node] as usize, self.strengths[node]);
            totals[old] -= strength;
            self.graph.entries(node).for_each(|(other, weight)| links.add(communities[other], weight));
            let gain = |community: usize, weight: f64| weight - self.penalty * strength * totals[community];
            let staying = gain(old, links.weights[old]);
            let mut best = (old, staying + LEAST_GAIN);
            for (community, weight) in links.drain().chain(empty.last().map(|&community| (community, 0.0))) {
                if gain(community, weight) > best.1 {
                    best = (community, gain(community, weight));
                }
            }
            let new = best.0;
            totals[new] += strength;
            if new == old {
                continue;
            }
            empty.pop_if(|&mut community| community == new);
            (sizes[old], sizes[new]) = (sizes[old] - 1, sizes[new] + 1);
            empty.extend((sizes[old] == 0).then_some(old));
            (communities[node], gained) = (new as u32, gained + best.1 - staying);
            for (other, _) in self.graph.entries(node) {
                if communities[other] as usize != new && !std::mem::replace(&mut queued[other], true) {
                    queue.push_back(other);
                }
            }
        }
        gained
    }

    /// Merges lone nodes into parts of their own community. METHOD: each takes its best part rather
    /// than a random good one; the shuffled order supplies the variety between passes.
    fn refine(&self, communities: &[u32], random: &mut Random) -> Vec<u32> {
        let nodes = communities.len();
        let within =
            |node: usize| self.graph.entries(node).filter(move |&(other, _)| communities[other] == communities[node]);
        let community_totals = self.strengths_of(communities);
        let (mut parts, mut totals, mut alone): (Vec<u32>, _, _) =
            ((0..nodes as u32).collect(), self.strengths.to_vec(), vec![true; nodes]);
        // The weight from each part to the rest of its community.
        let mut outward: Vec<f64> =
            (0..nodes).map(|node| within(node).map(|(_, weight)| f64::from(weight)).sum()).collect();
        let mut links = Links::new(nodes);
        for node in self.shuffled_nodes(random) {
            let community_total = community_totals[communities[node] as usize];
            let well_connected =
                |part: usize| outward[part] >= self.penalty * totals[part] * (community_total - totals[part]);
            if !alone[node] || !well_connected(node) {
                continue;
            }
            within(node).for_each(|(other, weight)| links.add(parts[other], weight));
            let gains = links.drain().filter(|&(part, _)| well_connected(part));
            let gains = gains.map(|(part, weight)| (weight - self.penalty * totals[node] * totals[part], part, weight));
            if let Some((0.0.., part, weight)) = gains.max_by(|a, b| a.0.total_cmp(&b.0)) {
                outward[part] += outward[node] - 2.0 * weight;
                totals[part] += totals[node];
                (parts[node], alone[part]) = (part as u32, false);
            }
        }
        parts
    }

    fn aggregate(&self, parts: &[u32], count: usize) -> (Csr<f32>, Vec<f64>) {
        let mut members = vec![Vec::new(); count];
        parts.iter().enumerate().for_each(|(node, &part)| members[part as usize].push(node));
        let (mut graph, mut links) = (Csr::new(count), Links::new(count));
        for (members, part) in members.iter().zip(0..) {
            let edges = members.iter().flat_map(|&node| self.graph.entries(node));
            edges
                .filter(|&(other, _)| parts[other] != part)
                .for_each(|(other, weight)| links.add(parts[other], weight));
            links.groups.sort_unstable();
            let (others, weights): (Vec<u32>, Vec<f32>) =
                links.drain().map(|(other, weight)| (other as u32, weight as f32)).unzip();
            graph.push_row(&others, &weights);
        }
        (graph, self.strengths_of(parts)[..count].to_vec())
    }
}

/// The weight from one node to each group that it touches.
struct Links {
    weights: Vec<f64>,
    groups: Vec<u32>,
}

impl Links {
    fn new(groups: usize) -> Self {
        Self { weights: vec![0.0; groups], groups: Vec::new() }
    }

    fn add(&mut self, group: u32, weight: f32) {
        if self.weights[group as usize] == 0.0 {
            self.groups.push(group);
        }
        self.weights[group as usize] += f64::from(weight);
    }

    /// Must be read to its end, which resets the weights.
    fn drain(&mut self) -> impl Iterator<Item = (usize, f64)> {
        self.groups.drain(..).map(|group| (group as usize, std::mem::take(&mut self.weights[group as usize])))
    }
}
