//! Connected components, by union-find.

/// Each node's component, numbered from 0 in order of appearance.
pub fn components(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<u32> {
    let mut parents: Vec<usize> = (0..nodes).collect();
    for (first, second) in edges {
        let (first, second) = (root(&mut parents, first), root(&mut parents, second));
        parents[first.max(second)] = first.min(second);
    }
    let mut roots: Vec<u32> = (0..nodes).map(|node| root(&mut parents, node) as u32).collect();
    super::numbering::renumber(&mut roots);
    roots
}

fn root(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        parents[node] = parents[parents[node]];
        node = parents[node];
    }
    node
}
