//! Recomputing a log, or one period of it, from its entries.

use std::ops::RangeInclusive;

use vitni::log::{Attested, Checkpoint, Entry, Trust, merkle};

use super::{
    COSIGNED, HISTORY,
    history::History,
    reader::Log,
    tile::{Edge, Layer, Tile, WIDTH},
    tiles::Tiles,
};
use crate::StoreError;

/// The part of a log between two of its checkpoints. The default is the whole log.
#[derive(Clone, Debug, Default)]
pub struct LogPeriod {
    /// The period has the entries that this checkpoint lacks.
    pub after: Option<Checkpoint>,
    /// The period has only entries that this checkpoint holds.
    pub until: Option<Checkpoint>,
}

impl Log {
    /// Checks the log as it was when it was opened: a trusted log signed its checkpoint, its entries
    /// lead to that checkpoint, every tile is what the entries make it, and it extends `since` and
    /// every checkpoint in its history. No witnesses are demanded, since the newest checkpoint
    /// seldom has them yet.
    ///
    /// `visit` is given each entry that is a receipt's, with its index. Those entries count for
    /// nothing unless the check then succeeds.
    ///
    /// # Errors
    ///
    /// With [`StoreError::BadLog`], which names the file at fault, or if a file cannot be read.
    pub fn check(
        &self,
        trust: &Trust,
        since: Option<&Checkpoint>,
        visit: impl FnMut(u64, Entry),
    ) -> Result<Attested, StoreError> {
        self.check_period(trust, since, &LogPeriod::default(), visit)
    }

    /// Does what [`check`](Self::check) does for one period's entries, and checks that the log
    /// extends the period's two checkpoints. The work depends on the period's size, not the log's.
    ///
    /// # Errors
    ///
    /// As for [`check`](Self::check), or if the period ends before it begins.
    pub fn check_period(
        &self,
        trust: &Trust,
        since: Option<&Checkpoint>,
        period: &LogPeriod,
        visit: impl FnMut(u64, Entry),
    ) -> Result<Attested, StoreError> {
        let trust = trust.without_quorum();
        let mut tiles = Tiles::new(&self.folder, self.checkpoint().clone());
        let attested = trust.verify(&tiles.head).map_err(|cause| tiles.bad_head(cause))?;
        for bound in [&period.after, &period.until].into_iter().flatten() {
            tiles.require_extends(bound)?;
        }
        let (start, end) =
            (period.after.as_ref().map_or(0, Checkpoint::size), period.until.as_ref());
        let last = end.unwrap_or(&tiles.head);
        if start > last.size() {
            let cause =
                format!("the period starts at size {start}, and ends at size {}", last.size());
            return Err(StoreError::Refused {
                action: "check the log",
                path: self.folder.clone(),
                cause,
            });
        }
        Recomputation { tiles: &tiles, wrong_tile: None, wrong_leaves: None }
            .run(start, last, visit)?;
        since.map(|since| tiles.require_extends(since)).transpose()?;
        for file in [HISTORY, COSIGNED] {
            check_history(
                &mut tiles,
                file,
                start..=end.map_or(u64::MAX, Checkpoint::size),
                &trust,
            )?;
        }
        Ok(attested)
    }
}

struct Recomputation<'a> {
    tiles: &'a Tiles,
    /// The first file that is not what the entries make it.
    wrong_tile: Option<Tile>,
    /// The first tile of entries that differs from its tile of hashes.
    wrong_leaves: Option<Tile>,
}

impl Recomputation<'_> {
    /// Adds the entries from `start` on to the stored tree of that size. Reaching the root of `last`
    /// vouches for that stored tree as well as for the entries.
    fn run(
        mut self,
        start: u64,
        last: &Checkpoint,
        mut visit: impl FnMut(u64, Entry),
    ) -> Result<(), StoreError> {
        let (tiles, (size, root), mut filled) = (self.tiles, last.tree(), Vec::new());
        let mut edge = Edge::read(start, |tile| tiles.read_start(tile))?;
        for index in start / WIDTH as u64..size.div_ceil(WIDTH as u64) {
            let tile = Layer::Entries.tile(index, size);
            let (file, before) = (tiles.read_start(tile)?, Layer::Entries.tile(index, start).width);
            for bytes in tile.items(&file).unwrap_or_default().into_iter().skip(before) {
                Entry::from_bytes(bytes).into_iter().for_each(|entry| visit(edge.size(), entry));
                edge.push(merkle::leaf(bytes), &mut filled);
            }
            self.compare_partials(tile, &file)?;
            filled.drain(..).try_for_each(|(tile, file)| self.compare(tile, &file))?;
        }
        edge.partial_tiles().try_for_each(|(tile, file)| self.compare(tile, &file))?;

        // The signed root says which side of a difference is the true one.
        let fault = |tile, problem| Err(StoreError::bad_log(tiles.path(tile), problem));
        match (edge.root() == root, self.wrong_tile, self.wrong_leaves) {
            (true, None, _) => Ok(()),
            (true, Some(tile), _) => {
                fault(tile, "the tile differs from what the checkpoint covers")
            }
            (false, _, Some(tile)) => {
                fault(tile, "the entries differ from what the checkpoint covers")
            }
            (false, _, None) => {
                Err(tiles.bad_head("the entries do not lead to the checkpoint's root"))
            }
        }
    }

    fn compare(&mut self, tile: Tile, computed: &[u8]) -> Result<(), StoreError> {
        if self.tiles.read_start(tile)? != computed {
            // A period may end inside a tile, whose file is then the wider one under the head.
            let tile = tile.layer.tile(tile.index, self.tiles.size());
            self.wrong_tile.get_or_insert(tile);
            if tile.layer == Layer::Hashes(0) {
                self.wrong_leaves.get_or_insert(Tile { layer: Layer::Entries, ..tile });
            }
        }
        self.compare_partials(tile, computed)
    }

    /// The tile's narrower forms are still served, to those who hold an earlier checkpoint.
    fn compare_partials(&mut self, tile: Tile, whole: &[u8]) -> Result<(), StoreError> {
        for partial in self.tiles.partials(tile)?.into_iter().filter(|it| it.width < tile.width) {
            let expected = tile.prefix_length(whole, partial.width).map(|length| &whole[..length]);
            if self.tiles.file(partial)?.is_some_and(|file| Some(&*file) != expected) {
                self.wrong_tile.get_or_insert(partial);
            }
        }
        Ok(())
    }
}

/// Checks the checkpoints of these sizes in one of the files that list them.
fn check_history(
    tiles: &mut Tiles,
    file: &str,
    sizes: RangeInclusive<u64>,
    trust: &Trust,
) -> Result<(), StoreError> {
    let path = tiles.folder.join(file);
    for (line, checkpoint) in (1_u64..).zip(History::from_size(&path, *sizes.start())?) {
        let fault = |problem: &dyn std::fmt::Display| match sizes.start() {
            0 => StoreError::bad_log(&path, format!("line {line}: {problem}")),
            start => StoreError::bad_log(
                &path,
                format!("line {line}, counting from size {start}: {problem}"),
            ),
        };
        let checkpoint = checkpoint.map_err(|error| match error {
            StoreError::BadLog { problem, .. } => fault(&problem),
            error => error,
        })?;
        if checkpoint.size() > *sizes.end() {
            break;
        }
        trust.verify(&checkpoint).map_err(|cause| fault(&cause))?;
        // A checkpoint beyond the head is from an append that came while the log was being checked.
        if checkpoint.size() <= tiles.size() && !tiles.extends(&checkpoint)? {
            return Err(fault(&"the log signed this checkpoint, and does not extend it"));
        }
    }
    Ok(())
}
