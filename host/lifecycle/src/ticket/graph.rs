//! The order that tickets' edges put them in.

use std::collections::VecDeque;

use adlc_base::{Error, Result};
use fixedbitset::FixedBitSet;

/// A ticket's id, and the ids of those that wait for it.
pub type Node<'a> = (&'a str, Vec<&'a str>);

/// Has no duplicate id, no dangling edge and no cycle. Tickets are known by their positions.
pub struct Graph {
    /// For each ticket, those that wait for it.
    pub successors: Vec<Vec<usize>>,
    /// For each ticket, the length of the longest run of tickets that must come before it.
    pub waves: Vec<usize>,
}

impl Graph {
    /// `nodes` are in the order of their ids.
    pub fn new(nodes: &[Node]) -> Result<Self> {
        if let Some(pair) = nodes.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Error::refusal(format!(
                "duplicate id: two tickets are called {}",
                pair[0].0
            )));
        }
        let of = |(id, precedes): &Node| {
            let dangling =
                |to| Error::refusal(format!("ticket {id} has an edge to {to}, which is missing"));
            precedes
                .iter()
                .map(|to| {
                    nodes
                        .binary_search_by_key(to, |node| node.0)
                        .map_err(|_| dangling(to))
                })
                .collect()
        };
        let successors: Vec<Vec<usize>> = nodes.iter().map(of).collect::<Result<_>>()?;

        let mut waiting = vec![0usize; nodes.len()];
        for &next in successors.iter().flatten() {
            waiting[next] += 1;
        }
        let mut ready: VecDeque<usize> = (0..nodes.len())
            .filter(|&index| waiting[index] == 0)
            .collect();
        let mut waves = vec![0; nodes.len()];
        while let Some(done) = ready.pop_front() {
            for &next in &successors[done] {
                waves[next] = waves[next].max(waves[done] + 1);
                waiting[next] -= 1;
                if waiting[next] == 0 {
                    ready.push_back(next);
                }
            }
        }
        let stuck = nodes
            .iter()
            .zip(waiting)
            .filter(|(_, waiting)| *waiting > 0);
        match stuck.map(|(node, _)| node.0).take(10).collect::<Vec<_>>() {
            stuck if stuck.is_empty() => Ok(Self { successors, waves }),
            stuck => Err(Error::refusal(format!(
                "a cycle of edges holds up {}",
                stuck.join(", ")
            ))),
        }
    }

    /// For each ticket, all that wait for it, however indirectly.
    pub fn descendants(&self) -> Vec<FixedBitSet> {
        let mut descendants = vec![FixedBitSet::new(); self.waves.len()];
        for ticket in self.order().into_iter().rev() {
            let mut own: FixedBitSet = self.successors[ticket].iter().copied().collect();
            self.successors[ticket]
                .iter()
                .for_each(|next| own.union_with(&descendants[*next]));
            descendants[ticket] = own;
        }
        descendants
    }

    /// Each ticket comes before those that wait for it.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.waves.len()).collect();
        order.sort_by_key(|&ticket| self.waves[ticket]);
        order
    }
}
