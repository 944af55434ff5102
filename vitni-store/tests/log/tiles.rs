//! Tiles, held to a plain reading of c2sp.org/tlog-tiles.

use vitni::{Hash, log::merkle};
use vitni_store::tile::{Edge, Layer, Tile};

fn leaves(count: u64) -> Vec<Hash> {
    (0..count).map(|index| merkle::leaf(&index.to_be_bytes())).collect()
}

/// Pairs hashes off a row at a time, and carries an odd one up unchanged.
fn root(leaves: &[Hash]) -> Hash {
    let parent = |pair: &[Hash]| pair.get(1).map_or(pair[0], |right| merkle::node(&pair[0], right));
    match leaves {
        [] => merkle::empty(),
        [only] => *only,
        _ => root(&leaves.chunks(2).map(parent).collect::<Vec<_>>()),
    }
}

#[test]
fn the_largest_trees_have_eight_levels_of_tiles() {
    assert_eq!([1 << 63, u64::MAX].map(|size| Layer::of_hashes(size).count()), [8, 8]);
}

#[test]
fn an_edge_has_the_root_of_its_tree_around_256_and_65536() {
    let (leaves, mut edge) = (leaves(65_538), Edge::default());
    for (size, leaf) in (0..).zip(&leaves) {
        if matches!(size, 0..=3 | 254..=258 | 511..=513 | 65_535..) {
            assert_eq!(edge.root(), root(&leaves[..size]), "size {size}");
        }
        edge.push(*leaf, &mut Vec::new());
    }
}

#[test]
fn a_tree_of_70000_has_the_tiles_that_the_specification_lists() {
    let (mut edge, mut filled) = (Edge::default(), Vec::new());
    leaves(70_000).into_iter().for_each(|leaf| edge.push(leaf, &mut filled));
    let full = |level| filled.iter().filter(|(tile, _)| tile.layer == Layer::Hashes(level)).count();
    assert_eq!([0, 1, 2].map(full), [273, 1, 0]);
    assert!(filled.iter().all(|(_, file)| file.len() == 8192));
    let partial: Vec<_> = edge.partial_tiles().map(|(tile, _)| tile.path()).collect();
    assert_eq!(partial, ["tile/0/273.p/112", "tile/1/001.p/17", "tile/2/000.p/1"]);
}

#[test]
fn a_tile_number_is_written_in_groups_of_three_digits() {
    let path = |index| Tile { layer: Layer::Entries, index, width: 256 }.path();
    assert_eq!(path(5), "tile/entries/005");
    assert_eq!(path(1000), "tile/entries/x001/000");
    assert_eq!(path(1_234_067), "tile/entries/x001/x234/067");
}
