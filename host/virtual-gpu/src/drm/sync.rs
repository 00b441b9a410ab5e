//! Sync objects: the fences that a driver can name.

use nix::errno::Errno;

use super::call::{Answer, Call, Pointer, arguments, unimplemented};
use super::{Drm, deadline_at};
use crate::engine::Fence;

const CREATE_SIGNALED: u32 = 1;
const WAIT_ALL: u32 = 1;
const WAIT_FOR_SUBMIT: u32 = 2;
const WAIT_AVAILABLE: u32 = 4;
const QUERY_LAST_SUBMITTED: u32 = 1;

arguments! {
    struct Create { handle: u32, flags: u32 }
    struct Wait { handles: Pointer, rest: WaitRest }
    struct TimelineWait { handles: Pointer, points: Pointer, rest: WaitRest }
    struct WaitRest { deadline: i64, count: u32, flags: u32, first_signalled: u32, pad: u32 }
    struct Array { handles: Pointer, count: u32, pad: u32 }
    struct TimelineArray { handles: Pointer, points: Pointer, count: u32, flags: u32 }
    struct Transfer { from: u32, to: u32, from_point: u64, to_point: u64 }
}

/// Fences at rising points. A point is reached once those up to it are signalled. A binary object has
/// only the point 0, which stands for the latest of a timeline.
#[derive(Default)]
pub(super) struct SyncObject(Vec<(u64, Vec<Fence>)>);

/// A sync object, and a point of it.
pub(super) type Point = (u32, u64);

fn are_signalled(fences: &[Fence]) -> bool {
    fences.iter().all(Fence::is_signalled)
}

impl SyncObject {
    /// `None` if no work has been submitted for the point.
    fn fences(&self, point: u64) -> Option<Vec<Fence>> {
        let last = match point {
            0 => self.0.len().checked_sub(1)?,
            _ => self.0.iter().position(|&(known, _)| known >= point)?,
        };
        Some(self.0[..=last].iter().flat_map(|(_, fences)| fences.clone()).collect())
    }

    fn set(&mut self, point: u64, fences: Vec<Fence>) {
        let passed = if point == 0 { self.0.len() } else { self.reached().saturating_sub(1) };
        self.0.drain(..passed);
        self.0.push((point, fences));
    }

    /// How many of its points are.
    fn reached(&self) -> usize {
        self.0.iter().take_while(|(_, fences)| are_signalled(fences)).count()
    }
}

impl Drm {
    pub(super) fn answer_sync(&self, call: &Call) -> Answer {
        let signalled = || vec![Fence::signalled()];
        match call.number() {
            0xBF => call.with(|it: &mut Create| {
                let first = (it.flags & CREATE_SIGNALED != 0).then(|| (0, signalled()));
                it.handle = self.sync_objects.add(SyncObject(first.into_iter().collect()));
                Ok(())
            }),
            0xC0 => call.with(|&mut handle| self.sync_objects.remove(handle).map(drop)),
            0xC1 => unimplemented("DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, which exports a fence"),
            0xC2 => unimplemented("DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, which imports a fence"),
            0xC3 => {
                call.with(|it: &mut Wait| self.wait(it.handles, Pointer::default(), &mut it.rest))
            }
            0xC4 => call.with(|it: &mut Array| {
                let reset = |handle| self.sync_objects.with(handle, |object| object.0.clear());
                it.handles.read_all(it.count as usize)?.into_iter().try_for_each(reset)
            }),
            0xC5 => call.with(|it: &mut Array| {
                self.attach(&points(it.handles, Pointer::default(), it.count)?, &signalled())
            }),
            0xCA => {
                call.with(|it: &mut TimelineWait| self.wait(it.handles, it.points, &mut it.rest))
            }
            0xCB => call.with(|it| self.query(it)),
            0xCC => call.with(|it: &mut Transfer| {
                self.attach(&[(it.to, it.to_point)], &self.fences(&[(it.from, it.from_point)])?)
            }),
            0xCD => call.with(|it: &mut TimelineArray| {
                self.attach(&points(it.handles, it.points, it.count)?, &signalled())
            }),
            _ => unimplemented("DRM_IOCTL_SYNCOBJ_EVENTFD"),
        }
    }

    /// What a job must wait for.
    pub(super) fn fences(&self, points: &[Point]) -> Answer<Vec<Fence>> {
        let mut all = Vec::new();
        for &(handle, point) in points {
            all.extend(
                self.sync_objects.with(handle, |it| it.fences(point))?.ok_or(Errno::EINVAL)?,
            );
        }
        Ok(all)
    }

    /// Makes some points stand for some fences.
    pub(super) fn attach(&self, points: &[Point], fences: &[Fence]) -> Answer {
        for &(handle, point) in points {
            self.sync_objects.with(handle, |object| object.set(point, fences.into()))?;
        }
        self.engine.announce();
        Ok(())
    }

    fn wait(&self, handles: Pointer, values: Pointer, wait: &mut WaitRest) -> Answer {
        let (points, flags) = (points(handles, values, wait.count)?, wait.flags);
        if flags & (WAIT_FOR_SUBMIT | WAIT_AVAILABLE) == 0 {
            self.fences(&points)?;
        }
        // A wait keeps the fences that it first sees, whatever then becomes of the object.
        let mut seen = vec![None; points.len()];
        let look = || {
            for (fences, &point) in seen.iter_mut().zip(&points).filter(|(it, _)| it.is_none()) {
                *fences = self.fences(&[point]).ok();
            }
            let is_over = |fences: &Option<Vec<_>>| {
                fences.as_ref().is_some_and(|it| flags & WAIT_AVAILABLE != 0 || are_signalled(it))
            };
            if flags & WAIT_ALL == 0 {
                seen.iter().position(is_over)
            } else {
                seen.iter().all(is_over).then_some(0)
            }
        };
        let first = self.engine.wait(deadline_at(wait.deadline), look).ok_or(Errno::ETIME)?;
        wait.first_signalled = first as u32;
        Ok(())
    }

    fn query(&self, array: &mut TimelineArray) -> Answer {
        let latest = |object: &mut SyncObject| {
            let len = if array.flags & QUERY_LAST_SUBMITTED == 0 {
                object.reached()
            } else {
                object.0.len()
            };
            object.0[..len].last().map_or(0, |&(point, _)| point)
        };
        let handles = array.handles.read_all(array.count as usize)?.into_iter();
        let values = handles.map(|handle| self.sync_objects.with(handle, latest));
        array.points.write_all(&values.collect::<Answer<Vec<u64>>>()?)
    }
}

/// Without values, they are of binary objects.
fn points(handles: Pointer, values: Pointer, count: u32) -> Answer<Vec<Point>> {
    let count = count as usize;
    let values = if values.is_null() { vec![0; count] } else { values.read_all(count)? };
    Ok(handles.read_all(count)?.into_iter().zip(values).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_is_reached_only_after_those_before_it() {
        let mut timeline = SyncObject::default();
        for (point, fence) in
            [(2, Fence::signalled()), (5, Fence::default()), (7, Fence::signalled())]
        {
            timeline.set(point, vec![fence]);
        }
        let state = |point| timeline.fences(point).map(|fences| are_signalled(&fences));
        assert_eq!(
            [1, 2, 3, 7, 8].map(state),
            [Some(true), Some(true), Some(false), Some(false), None]
        );
    }
}
