//! Recomputing a whole log from its entries.

use vitni::log::{Attested, Checkpoint, Entry, Trust, merkle};

use super::{
    COSIGNED, HISTORY, Log,
    history::History,
    tile::{Edge, Layer, Tile, WIDTH},
    tiles::Tiles,
};
use crate::StoreError;

impl Log {
    /// Checks the log as it was when it was opened: a trusted log signed its checkpoint, its entries
    /// lead to that, every tile is what they make it, and it extends `since` and every checkpoint
    /// in its history. No witnesses are demanded, since the newest checkpoint seldom has them yet.
    ///
    /// `visit` is given each entry that is a receipt's, with its index. They count for nothing
    /// unless the check then succeeds.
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
        let trust = trust.without_quorum();
        let mut tiles = Tiles::new(&self.folder, self.checkpoint().clone());
        let attested = trust.verify(&tiles.head).map_err(|cause| tiles.bad_head(cause))?;
        Recomputation { tiles: &tiles, wrong_tile: None, wrong_leaves: None }.run(visit)?;
        since.map(|since| tiles.require_extends(since)).transpose()?;
        for file in [HISTORY, COSIGNED] {
            check_history(&mut tiles, file, &trust)?;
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
    fn run(mut self, mut visit: impl FnMut(u64, Entry)) -> Result<(), StoreError> {
        let (tiles, mut edge, mut filled) = (self.tiles, Edge::default(), Vec::new());
        let (size, root) = tiles.head.tree();
        for index in 0..size.div_ceil(WIDTH as u64) {
            let tile = Layer::Entries.tile(index, size);
            let file = tiles.read(tile)?;
            for bytes in tile.items(&file).unwrap_or_default() {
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
        if self.tiles.read(tile)? != computed {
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

fn check_history(tiles: &mut Tiles, file: &str, trust: &Trust) -> Result<(), StoreError> {
    let path = tiles.folder.join(file);
    for (line, checkpoint) in (1_u64..).zip(History::from_size(&path, 0)?) {
        let fault = |problem: &dyn std::fmt::Display| {
            StoreError::bad_log(&path, format!("line {line}: {problem}"))
        };
        let checkpoint = checkpoint.map_err(|error| match error {
            StoreError::BadLog { problem, .. } => fault(&problem),
            error => error,
        })?;
        trust.verify(&checkpoint).map_err(|cause| fault(&cause))?;
        // A later one is from an append that came while the log was being checked.
        if checkpoint.size() <= tiles.size() && !tiles.extends(&checkpoint)? {
            return Err(fault(&"the log signed this checkpoint, and does not extend it"));
        }
    }
    Ok(())
}
