//! The most-woken objects, and the objects that keep waking them.

use std::cmp::Reverse;

use foldhash::HashMap;
use wakegraph_protocol::{Hot, HotObject, HotSource, Waker};

use super::page::{self, Name};
use crate::graph::ObjectId;
use crate::model::{Error, Time};
use crate::queue::heat::Burst;
use crate::state::Engine;

/// The most objects in each list, and the most wakers for each object.
const MAX_LISTED: usize = 100;
const MAX_WAKERS: usize = 5;

impl Engine {
    /// Counts the wakes that the latest changes made, from `since` on, for one controller or all.
    pub fn hot(&self, controller: Option<&str>, since: Time, limit: usize) -> Result<Hot, Error> {
        controller.map(|name| self.work(name)).transpose()?;
        let counts =
            |it: &&Burst| it.at >= since && controller.is_none_or(|name| *it.controller == *name);
        let bursts: Vec<_> = self.heat.bursts().filter(counts).collect();
        let limit = limit.min(MAX_LISTED);
        let mut hot = Hot::default();
        hot.since = bursts.first().map(|burst| burst.at.to_string());

        // Ids are dense, so a million wakes are counted without hashing any.
        let mut wakes = Vec::<u64>::new();
        let mut sources = HashMap::<Name, u64>::default();
        for burst in &bursts {
            hot.wakes += burst.objects.len() as u64;
            *sources.entry(source(burst)).or_default() += burst.objects.len() as u64;
            for ObjectId(id) in self.heat.survivors(burst) {
                wakes.resize(wakes.len().max(id as usize + 1), 0);
                wakes[id as usize] += 1;
            }
        }
        let sources = most(sources, limit).into_iter();
        hot.sources.extend(sources.map(|(name, wakes)| HotSource::new(page::to_ref(name), wakes)));

        let woken =
            most((0..).map(ObjectId).zip(wakes.iter().copied()).filter(|it| it.1 > 0), limit);
        let mut ranks = vec![None; wakes.len()];
        (0u8..).zip(&woken).for_each(|(rank, (id, _))| ranks[id.0 as usize] = Some(rank));
        let mut wakers = vec![HashMap::<_, u64>::default(); woken.len()];
        for burst in &bursts {
            let waker = (source(burst), &*burst.controller, burst.cause.watch.as_deref());
            for rank in self.heat.survivors(burst).filter_map(|id| ranks[id.0 as usize]) {
                *wakers[usize::from(rank)].entry(waker).or_default() += 1;
            }
        }
        hot.woken.extend(woken.into_iter().zip(wakers).map(|((id, wakes), wakers)| {
            let by =
                most(wakers, MAX_WAKERS).into_iter().map(|((name, controller, watch), wakes)| {
                    Waker::new(
                        page::to_ref(name),
                        controller.into(),
                        watch.map(String::from),
                        wakes,
                    )
                });
            HotObject::new(self.graph.view(id).to_ref(), wakes, by.collect())
        }));
        Ok(hot)
    }
}

fn source(burst: &Burst) -> Name<'_> {
    burst.cause.change.as_ref().map(|(it, _)| page::name_of_identity(it)).unwrap_or_default()
}

/// The `limit` highest counts, highest first.
fn most<K: Copy + Ord>(counts: impl IntoIterator<Item = (K, u64)>, limit: usize) -> Vec<(K, u64)> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    let order = |&(key, count): &(K, u64)| (Reverse(count), key);
    if counts.len() > limit {
        counts.select_nth_unstable_by_key(limit, order);
        counts.truncate(limit);
    }
    counts.sort_unstable_by_key(order);
    counts
}
