//! How far each system has got: the tick of its last run, the next item that it will read of each log, and
//! the time that a fixed step has left over.
//!
//! These numbers are kept in the world and not in the system, so that saves and rollback include them. Each
//! has a *place* in the world's [`SystemCursors`], which a system finds through its [`Claim`].

use alloc::collections::BTreeMap;
use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::any::TypeId;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use super::LogId;

struct Place {
    /// A place is keyed by `name` and `log`. A name, unlike a `TypeId`, is stable across processes.
    name: Arc<str>,
    /// The log that the value is a cursor of.
    log: Option<LogId>,
    value: AtomicU64,
    /// Whether the log keeps its items until this cursor has passed them.
    is_awaited: bool,
    /// The system that last claimed the place, and a token that lives as long as that claim.
    user: Option<(TypeId, Weak<()>)>,
}

/// A place as a snapshot or a save has it.
#[derive(Clone)]
pub(crate) struct SavedCursor {
    pub(crate) name: Arc<str>,
    pub(crate) log: Option<LogId>,
    pub(crate) value: u64,
    pub(crate) is_awaited: bool,
}

/// A world's places. One that a system has claimed never moves, so its index stays good.
#[derive(Default)]
pub(crate) struct SystemCursors {
    places: Vec<Place>,
    /// The places that are cursors of each log.
    readers: BTreeMap<LogId, Vec<usize>>,
    /// A claim compares this pointer to tell whether its cached places are valid in this world.
    identity: Arc<()>,
}

impl SystemCursors {
    #[inline]
    pub(crate) fn value(&self, place: usize) -> &AtomicU64 {
        &self.places[place].value
    }

    /// The lowest cursor that `log` still waits for. `first` is the number of the log's oldest item.
    pub(crate) fn oldest_needed(&mut self, log: LogId, first: u64) -> u64 {
        let mut oldest = u64::MAX;
        for &at in self.readers.get(&log).into_iter().flatten() {
            let place = &mut self.places[at];
            let cursor = *place.value.get_mut();
            place.is_awaited &= match &place.user {
                Some((_, token)) => token.strong_count() > 0,
                // No system has claimed this loaded cursor, and none may: wait only until it misses an item.
                None => cursor >= first,
            };
            if place.is_awaited {
                oldest = oldest.min(cursor);
            }
        }
        oldest
    }

    /// The name and cursor of each reader that `log` waits for.
    pub(crate) fn awaited(&self, log: LogId) -> impl Iterator<Item = (&str, u64)> {
        let places = self.readers.get(&log).into_iter().flatten().map(|&at| &self.places[at]);
        places
            .filter(|place| place.is_awaited)
            .map(|place| (&*place.name, place.value.load(Relaxed)))
    }

    /// Puts each reader of events at the start of its log, and tells `note` its place and where it stood.
    pub(crate) fn reset_event_readers(&mut self, mut note: impl FnMut(usize, u64)) {
        for &at in self.readers.range(..LogId::Removed(0)).flat_map(|(_, places)| places) {
            note(at, core::mem::take(self.places[at].value.get_mut()));
        }
    }

    /// Does nothing for a place that a load has dropped.
    pub(crate) fn set(&mut self, place: usize, value: u64) {
        if let Some(place) = self.places.get_mut(place) {
            *place.value.get_mut() = value;
        }
    }

    /// Drops the unclaimed places at the end, so that repeated loads do not accumulate them.
    #[cfg(feature = "serde")]
    pub(crate) fn forget_unclaimed(&mut self) {
        let kept =
            self.places.iter().rposition(|place| place.user.is_some()).map_or(0, |at| at + 1);
        self.places.truncate(kept);
        self.readers.values_mut().for_each(|places| places.retain(|&at| at < kept));
    }

    pub(crate) fn export(&self, all: &mut Vec<SavedCursor>) {
        all.clear();
        all.extend(self.places.iter().map(|Place { name, log, value, is_awaited, user }| {
            let is_dropped = user.as_ref().is_some_and(|(_, token)| token.strong_count() == 0);
            let (name, value) = (name.clone(), value.load(Relaxed));
            SavedCursor { name, log: *log, value, is_awaited: *is_awaited && !is_dropped }
        }));
    }

    /// The nth saved value with a key goes to the nth place with that key. Other places are reset.
    pub(crate) fn import(&mut self, all: &[SavedCursor]) {
        let is_same = |(place, saved): &(&Place, &SavedCursor)| {
            place.log == saved.log && place.name == saved.name
        };
        let shared = self.places.iter().zip(all).take_while(is_same).count();
        let mut others = BTreeMap::<_, Vec<usize>>::new();
        for (at, place) in self.places.iter_mut().enumerate().skip(shared).rev() {
            (place.value, place.is_awaited) = (0.into(), false);
            others.entry((place.name.clone(), place.log)).or_default().push(at);
        }
        for (position, saved) in all.iter().enumerate() {
            let found = (position < shared).then_some(position);
            let found = found.or_else(|| others.get_mut(&(saved.name.clone(), saved.log))?.pop());
            let at = found.unwrap_or_else(|| self.add(saved.name.clone(), saved.log));
            let place = &mut self.places[at];
            (place.value, place.is_awaited) = (saved.value.into(), saved.is_awaited);
            // A system of the same name may take over from one that is gone.
            place.user.take_if(|(_, token)| token.strong_count() == 0);
        }
        // Invalidate the claims, so that a reader that `all` lacks registers again on its next run.
        if self.places.iter().any(|place| !place.is_awaited && place.user.is_some()) {
            self.identity = Arc::new(());
        }
    }

    fn add(&mut self, name: Arc<str>, log: Option<LogId>) -> usize {
        let at = self.places.len();
        self.places.push(Place { name, log, value: 0.into(), is_awaited: false, user: None });
        if let Some(log) = log {
            self.readers.entry(log).or_default().push(at);
        }
        at
    }
}

/// One system's places in whichever world it last ran in.
pub(crate) struct Claim {
    system: TypeId,
    /// Goes before the name, to keep apart the keys of things that are not systems.
    prefix: &'static str,
    logs: Vec<Option<LogId>>,
    token: Arc<()>,
    world: Weak<()>,
    places: Vec<usize>,
}

impl Claim {
    /// A claim to one plain value, such as the last-run tick, followed by one for each of `logs`: a cursor
    /// of that log, or another plain value.
    pub(crate) fn new(system: TypeId, logs: &[Option<LogId>]) -> Self {
        let logs = [&[None], logs].concat();
        Self {
            system,
            prefix: "",
            logs,
            token: Arc::new(()),
            world: Weak::new(),
            places: Vec::new(),
        }
    }

    /// A claim to one plain value, for something of type `T` that is not a system.
    pub(crate) fn other<T: 'static>(prefix: &'static str) -> Self {
        Self { prefix, ..Self::new(TypeId::of::<T>(), &[]) }
    }

    /// The places from the last [`bind`](Self::bind).
    #[inline]
    pub(crate) fn places(&self) -> &[usize] {
        &self.places
    }

    /// Claims the places in `all`, unless that is already done, and returns the plain value.
    #[inline]
    pub(crate) fn bind<'m>(&mut self, name: &str, all: &'m mut SystemCursors) -> &'m mut u64 {
        if self.world.as_ptr() != Arc::as_ptr(&all.identity) {
            self.find_places(name, all);
        }
        all.places[self.places[0]].value.get_mut()
    }

    /// Reads the plain value without claiming its place.
    pub(crate) fn peek(&self, name: &str, all: &SystemCursors) -> Option<u64> {
        let is_bound = self.world.as_ptr() == Arc::as_ptr(&all.identity);
        let place = if is_bound { self.places[0] } else { self.find(name, None, all, &[])? };
        Some(all.value(place).load(Relaxed))
    }

    /// This claim's own place, or else the first that is unclaimed or left by a dropped system of its type.
    fn find(
        &self,
        name: &str,
        log: Option<LogId>,
        all: &SystemCursors,
        taken: &[usize],
    ) -> Option<usize> {
        let places = all.places.iter().enumerate();
        let mut candidates = places
            .filter(|(at, place)| {
                place.log == log
                    && place.name.strip_prefix(self.prefix) == Some(name)
                    && !taken.contains(at)
            })
            .map(|(at, place)| (at, place.user.as_ref()));
        let is_ours = |(_, token): &(TypeId, Weak<()>)| token.as_ptr() == Arc::as_ptr(&self.token);
        let is_left = |(system, token): &(TypeId, Weak<()>)| {
            *system == self.system && token.strong_count() == 0
        };
        let ours = candidates.clone().find(|(_, user)| user.is_some_and(is_ours));
        ours.or_else(|| candidates.find(|(_, user)| user.is_none_or(is_left))).map(|(at, _)| at)
    }

    #[cold]
    fn find_places(&mut self, name: &str, all: &mut SystemCursors) {
        let mut places = Vec::new();
        for &log in &self.logs {
            let found = self.find(name, log, all, &places);
            let at = found.unwrap_or_else(|| all.add([self.prefix, name].concat().into(), log));
            all.places[at].user = Some((self.system, Arc::downgrade(&self.token)));
            all.places[at].is_awaited = true;
            places.push(at);
        }
        self.places = places;
        self.world = Arc::downgrade(&all.identity);
    }
}
