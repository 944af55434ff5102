//! The layout of the file `index`.
//!
//! The file is a row of segments, each of which covers one perfect subtree of the log. A segment's
//! length is proportional to its number of entries, so the file's length says which segments it
//! has. When four segments of one size are complete, a single larger segment replaces them.
//!
//! A segment is a hash table: a slot for each bucket, and then all the buckets' records. A slot
//! says where its bucket's records are, and has their checksum. The checksum also covers the
//! subtree's root, so a segment of another log or of another size fails like a damaged one.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    iter,
    ops::Range,
    path::Path,
};

use vitni::Hash;

/// The entries in the smallest segment.
pub(super) const SMALLEST: u64 = 1 << 12;

/// A record is the start of a leaf hash, followed by this many bits for the leaf's offset in its
/// segment. That bounds the size of a segment, and so the time and memory that writing one takes.
const OFFSET_BITS: u32 = 22;
const OFFSET_MASK: u64 = (1 << OFFSET_BITS) - 1;

/// The mean number of records in a bucket.
const PER_BUCKET: u64 = 64;
const RECORD_BYTES: u64 = 8;
/// A slot is three numbers of 32 bits: the first record, the number of records, and the checksum.
const SLOT_BYTES: u64 = 12;

const BUFFER_BYTES: usize = 1024;

/// The entries of each segment in the index of a log of this size.
pub(super) fn ranges(size: u64) -> impl Iterator<Item = Range<u64>> {
    let starting_at = move |start: u64| {
        let height = ((size - start).checked_ilog2()? / 2 * 2).min(OFFSET_BITS);
        (1 << height >= SMALLEST).then(|| start..start + (1 << height))
    };
    iter::successors(starting_at(0), move |last| starting_at(last.end))
}

/// How many entries a file of this length covers.
pub(super) fn entries_in(length: u64) -> u64 {
    length / bytes_for(SMALLEST) * SMALLEST
}

fn bytes_for(entries: u64) -> u64 {
    entries / PER_BUCKET * SLOT_BYTES + entries * RECORD_BYTES
}

/// The record of the leaf at `offset` in its segment.
pub(super) fn record(leaf: &[u8; 32], offset: u64) -> u64 {
    u64::from_be_bytes(leaf.as_chunks().0[0]) & !OFFSET_MASK | offset
}

pub(super) struct Segment {
    pub(super) entries: Range<u64>,
    /// The hash of the subtree that holds exactly these entries.
    pub(super) root: Hash,
}

impl Segment {
    fn buckets(&self) -> u64 {
        (self.entries.end - self.entries.start) / PER_BUCKET
    }

    fn bucket_of(&self, record: u64) -> u64 {
        record >> (u64::BITS - self.buckets().ilog2())
    }

    fn checksum(&self, bucket: u64, records: &[u8]) -> u32 {
        let mut sum = crc32fast::Hasher::new();
        [self.root.digest(), &bucket.to_be_bytes()[..], records]
            .iter()
            .for_each(|it| sum.update(it));
        sum.finalize()
    }

    /// Cuts the file off where this segment belongs, and appends the segment.
    pub(super) fn write(&self, file: &mut File, mut records: Vec<u64>) -> io::Result<()> {
        records.sort_unstable();
        let bytes: Vec<_> = records.iter().map(|record| record.to_be_bytes()).collect();
        file.set_len(bytes_for(self.entries.start))?;
        file.seek(SeekFrom::End(0))?;
        let (mut file, mut first) = (BufWriter::new(file), 0);
        for bucket in 0..self.buckets() {
            let count =
                records[first..].iter().take_while(|it| self.bucket_of(**it) == bucket).count();
            let checksum = self.checksum(bucket, bytes[first..][..count].as_flattened());
            let slot = [first as u32, count as u32, checksum].map(u32::to_be_bytes);
            file.write_all(slot.as_flattened())?;
            first += count;
        }
        file.write_all(bytes.as_flattened())?;
        file.flush()
    }
}

/// The file, open for lookups. Slots and records each have a buffer, so that looking for many
/// leaves in order of hash reads straight through both.
pub(super) struct Lookup {
    slots: Window,
    records: Window,
    /// The segment's first entry and the number of the bucket whose records are in `bucket`.
    loaded: Option<(u64, u64)>,
    bucket: Vec<u8>,
}

impl Lookup {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let (slots, records) = (Window::open(path)?, Window::open(path)?);
        Ok(Self { slots, records, loaded: None, bucket: Vec::new() })
    }

    /// The positions in the log, in order, whose leaf hashes begin as `leaf` does. An error means
    /// that the segment is damaged.
    pub(super) fn candidates(&mut self, segment: &Segment, leaf: &Hash) -> io::Result<Vec<u64>> {
        let wanted = record(leaf.digest(), 0);
        self.load(segment, segment.bucket_of(wanted))?;
        let records = self.bucket.as_chunks().0.iter().copied().map(u64::from_be_bytes);
        let matching = records.filter(|record| record & !OFFSET_MASK == wanted);
        let positions = matching.map(|record| segment.entries.start + (record & OFFSET_MASK));
        Ok(positions.filter(|position| segment.entries.contains(position)).collect())
    }

    fn load(&mut self, segment: &Segment, bucket: u64) -> io::Result<()> {
        if self.loaded.replace((segment.entries.start, bucket))
            == Some((segment.entries.start, bucket))
        {
            return Ok(());
        }
        let (start, mut slot) = (bytes_for(segment.entries.start), [[0; 4]; 3]);
        self.slots.read_at(start + bucket * SLOT_BYTES, slot.as_flattened_mut())?;
        let [first, count, checksum] = slot.map(u32::from_be_bytes).map(u64::from);
        if first + count <= segment.entries.end - segment.entries.start {
            self.bucket.resize((count * RECORD_BYTES) as usize, 0);
            let offset = start + segment.buckets() * SLOT_BYTES + first * RECORD_BYTES;
            self.records.read_at(offset, &mut self.bucket)?;
            if u64::from(segment.checksum(bucket, &self.bucket)) == checksum {
                return Ok(());
            }
        }
        Err(io::ErrorKind::InvalidData.into())
    }
}

/// A buffered file that keeps its buffer when a read begins inside it.
struct Window {
    file: BufReader<File>,
    position: u64,
}

impl Window {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { file: BufReader::with_capacity(BUFFER_BYTES, File::open(path)?), position: 0 })
    }

    fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.file.seek_relative(offset.wrapping_sub(self.position).cast_signed())?;
        self.position = offset + bytes.len() as u64;
        self.file.read_exact(bytes)
    }
}
