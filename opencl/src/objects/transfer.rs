//! Commands that move bytes. A plain range is a rectangle of one row.

use std::ops::Range;

use opencl_sys::*;

use super::buffer::Buffer;
use super::mapping::in_step;
use super::object::Ref;
use super::scheduler::Command;
use super::simulator::simulator;
use super::{Result, faults, require};
use crate::host::HostPointer;

/// Rows of bytes at regular distances, in order and apart from each other.
#[derive(Clone, Copy)]
pub struct Rectangle {
    start: usize,
    end: usize,
    /// Bytes in a row, rows in a slice, and slices.
    region: [usize; 3],
    row_pitch: usize,
    slice_pitch: usize,
}

impl Rectangle {
    /// A pitch of zero stands for the tightest.
    pub fn new(origin: [usize; 3], region: [usize; 3], pitches: [usize; 2]) -> Result<Self> {
        let rectangle = Self::loose(origin, region, pitches)?;
        require(rectangle.slice_pitch.is_multiple_of(rectangle.row_pitch), CL_INVALID_VALUE)
            .map(|()| rectangle)
    }

    /// One whose slices need not be a whole number of rows apart.
    pub fn loose(origin: [usize; 3], region: [usize; 3], pitches: [usize; 2]) -> Result<Self> {
        Self::checked(origin, region, pitches).ok_or(CL_INVALID_VALUE)
    }

    /// From its first byte to its last.
    pub fn bounds(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn row(offset: usize, size: usize) -> Result<Self> {
        Self::new([offset, 0, 0], [size, 1, 1], [0, 0])
    }

    fn checked(origin: [usize; 3], region: [usize; 3], pitches: [usize; 2]) -> Option<Self> {
        let pitch = |given, tightest| match given {
            0 => Some(tightest),
            _ => (given >= tightest).then_some(given),
        };
        let [width, height, depth] = Some(region).filter(|region| !region.contains(&0))?;
        let row_pitch = pitch(pitches[0], width)?;
        let slice_pitch = pitch(pitches[1], row_pitch.checked_mul(height)?)?;
        let offset = |[x, y, z]: [usize; 3]| {
            x.checked_add(y.checked_mul(row_pitch)?)?.checked_add(z.checked_mul(slice_pitch)?)
        };
        let start = offset(origin)?;
        let end = start.checked_add(offset([width, height - 1, depth - 1])?)?;
        Some(Self { start, end, region, row_pitch, slice_pitch })
    }

    fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let [width, height, depth] = self.region;
        (0..height * depth).map(move |row| {
            let start =
                self.start + row % height * self.row_pitch + row / height * self.slice_pitch;
            start..start + width
        })
    }

    /// Its rows in a buffer that it is inside.
    fn parts(self, buffer: &Buffer) -> impl Iterator<Item = gen_sim::Buffer> {
        self.rows().map(|row| buffer.contents.slice(row.start, row.len()).expect("it was checked"))
    }

    /// From its first byte to its last, in a buffer that it is inside.
    fn span(self, buffer: &Buffer) -> gen_sim::Buffer {
        buffer.contents.slice(self.start, self.end - self.start).expect("it was checked")
    }

    fn check_inside(self, buffer: &Buffer) -> Result {
        require(self.end <= buffer.contents.size(), CL_INVALID_VALUE)
    }
}

pub fn read(
    kind: cl_command_type,
    (buffer, from): (Ref<Buffer>, Rectangle),
    (host, to): (HostPointer, Rectangle),
) -> Result<Command> {
    from.check_inside(&buffer)?;
    buffer.allow_host_read()?;
    Ok(Command::new(kind, &buffer.context.clone(), move || {
        in_step(&mut simulator().memory(), &[from.span(&buffer)], |memory, _| {
            for (from, to) in from.rows().zip(to.rows()) {
                host.write(to.start, &memory.bytes(buffer.contents)[from]);
            }
        });
        faults::check_results(&buffer.context, from.parts(&buffer));
        Ok(())
    }))
}

pub fn write(
    kind: cl_command_type,
    (host, from): (HostPointer, Rectangle),
    (buffer, to): (Ref<Buffer>, Rectangle),
) -> Result<Command> {
    to.check_inside(&buffer)?;
    buffer.allow_host_write()?;
    Ok(Command::new(kind, &buffer.context.clone(), move || {
        in_step(&mut simulator().memory(), &[to.span(&buffer)], |memory, _| {
            for (from, to) in from.rows().zip(to.parts(&buffer)) {
                host.read(from.start, memory.bytes_mut(to));
            }
        });
        Ok(())
    }))
}

pub fn copy(
    kind: cl_command_type,
    (source, from): (Ref<Buffer>, Rectangle),
    (target, to): (Ref<Buffer>, Rectangle),
) -> Result<Command> {
    require(source.context == target.context, CL_INVALID_CONTEXT)?;
    let pitches = |rectangle: Rectangle| (rectangle.row_pitch, rectangle.slice_pitch);
    require(source != target || pitches(from) == pitches(to), CL_INVALID_VALUE)?;
    from.check_inside(&source)?;
    to.check_inside(&target)?;
    let read = from.rows().map(|row| source.addresses(row));
    let written = to.rows().map(|row| target.addresses(row));
    require(!overlap(read, written), CL_MEM_COPY_OVERLAP)?;
    Ok(Command::new(kind, &source.context.clone(), move || {
        in_step(&mut simulator().memory(), &[from.span(&source), to.span(&target)], |memory, _| {
            from.parts(&source).zip(to.parts(&target)).for_each(|(from, to)| memory.copy(from, to));
        });
        Ok(())
    }))
}

/// What a buffer or shared memory may be filled with.
pub fn pattern(bytes: &[u8]) -> Result<Vec<u8>> {
    require(
        bytes.len().is_power_of_two() && bytes.len() <= size_of::<[u64; 16]>(),
        CL_INVALID_VALUE,
    )
    .map(|()| bytes.into())
}

pub fn fill_buffer(
    buffer: Ref<Buffer>,
    pattern: Vec<u8>,
    offset: usize,
    size: usize,
) -> Result<Command> {
    require(
        offset.is_multiple_of(pattern.len()) && size.is_multiple_of(pattern.len()),
        CL_INVALID_VALUE,
    )?;
    match size {
        0 if offset <= buffer.contents.size() => {
            Ok(Command::new(CL_COMMAND_FILL_BUFFER, &buffer.context, || Ok(())))
        }
        _ => fill(CL_COMMAND_FILL_BUFFER, (buffer, Rectangle::row(offset, size)?), pattern),
    }
}

pub fn fill(
    kind: cl_command_type,
    (buffer, to): (Ref<Buffer>, Rectangle),
    pattern: Vec<u8>,
) -> Result<Command> {
    to.check_inside(&buffer)?;
    Ok(Command::new(kind, &buffer.context.clone(), move || {
        in_step(&mut simulator().memory(), &[to.span(&buffer)], |memory, _| {
            for row in to.parts(&buffer) {
                memory
                    .bytes_mut(row)
                    .chunks_exact_mut(pattern.len())
                    .for_each(|place| place.copy_from_slice(&pattern));
            }
        });
        Ok(())
    }))
}

/// With one device, a buffer has nowhere to go.
pub fn migrate(buffers: &[Ref<Buffer>], flags: cl_mem_migration_flags) -> Result<Command> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(flags & !known == 0, CL_INVALID_VALUE)?;
    let context = &buffers.first().ok_or(CL_INVALID_VALUE)?.context;
    require(buffers.iter().all(|buffer| buffer.context == *context), CL_INVALID_CONTEXT)?;
    Ok(Command::new(CL_COMMAND_MIGRATE_MEM_OBJECTS, context, || Ok(())))
}

/// Whether two rising sequences of ranges have an address in common.
fn overlap(a: impl Iterator<Item = Range<u64>>, b: impl Iterator<Item = Range<u64>>) -> bool {
    let mut b = b.peekable();
    a.into_iter().any(|row| {
        while b.next_if(|other| other.end <= row.start).is_some() {}
        b.peek().is_some_and(|other| other.start < row.end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_rectangles_overlap_only_where_their_rows_do() {
        let columns = |x| {
            let rectangle = Rectangle::new([x, 0, 0], [4, 3, 2], [8, 32]).unwrap();
            rectangle.rows().map(|row| row.start as u64..row.end as u64)
        };
        assert!(!overlap(columns(0), columns(4)));
        assert!(overlap(columns(0), columns(3)));
        assert!(overlap(columns(5), columns(0)));
    }

    #[test]
    fn a_rectangle_past_the_address_space_is_refused() {
        assert!(Rectangle::new([0, usize::MAX, 0], [4, 1, 1], [0, 0]).is_err());
        assert!(Rectangle::row(usize::MAX, 1).is_err());
    }
}
