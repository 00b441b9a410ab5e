//! Batches that are written out by hand, from the layouts in Intel's manuals.

use std::sync::Arc;

use gen_isa::Isa;

use super::{Machine, Progress, Streamer, Walk};
use crate::memory::{AddressSpace, Binding, Store};
use crate::model::Model;
use crate::stop::Stop;

const BATCH: u32 = 0x1_0000;
const SECOND_BATCH: u32 = BATCH + 0x400;
const DATA: u32 = BATCH + 0x800;
const END: u32 = 0x0500_0000;
const GENERAL: u32 = 0x2600;

struct Idle;

impl Machine for Idle {
    fn model(&self) -> &'static Model {
        Model::of(self.isa())
    }

    fn isa(&self) -> Isa {
        Isa::default()
    }

    fn timestamp(&self) -> u64 {
        77
    }

    fn run(&mut self, _: Walk, _: &Arc<AddressSpace>) -> Result<(), Stop> {
        unreachable!("no batch here has a walker")
    }
}

struct Rig {
    space: Arc<AddressSpace>,
    streamer: Streamer,
}

impl Rig {
    fn new(commands: &[&[u32]]) -> Self {
        let (mut space, mut streamer) = (AddressSpace::default(), Streamer::default());
        space.bind(
            BATCH.into(),
            Binding::whole(Store::new().unwrap().allocate(4096).unwrap().into()),
        );
        streamer.start(BATCH.into());
        let rig = Self { space: space.into(), streamer };
        rig.write(BATCH, &commands.concat());
        rig
    }

    fn write(&self, address: u32, dwords: &[u32]) {
        self.space.write_bytes(address.into(), bytemuck::cast_slice(dwords)).unwrap();
    }

    fn run(&mut self) -> Result<Progress, String> {
        self.streamer.run(&|| Arc::clone(&self.space), &mut Idle).map_err(|stop| stop.to_string())
    }

    fn data(&self) -> [u32; 2] {
        self.space.read(DATA.into()).unwrap()
    }
}

fn store(address: u32, value: u32) -> [u32; 4] {
    [0x1000_0002, address, 0, value]
}

#[test]
fn registers_are_loaded_subtracted_and_stored() {
    let load = [0x1100_0003, GENERAL, 5, GENERAL + 8, 7];
    let subtract = [0x0D00_0003, 0x0800_8000, 0x0800_8401, 0x1010_0000, 0x1800_0831];
    let [low, high] = [0, 4].map(|half| [0x1200_0002, GENERAL + 16 + half, DATA + half, 0]);
    let mut rig = Rig::new(&[&load, &subtract, &low, &high, &[END]]);
    assert_eq!((rig.run(), rig.data()), (Ok(Progress::Ended), [u32::MAX - 1, u32::MAX]));
}

#[test]
fn a_second_level_batch_returns_and_a_chained_one_does_not() {
    for (start, after) in [(0x18C0_0101, 2), (0x1880_0101, 0)] {
        let mut rig = Rig::new(&[&[start, SECOND_BATCH, 0], &store(DATA + 4, 2), &[END]]);
        rig.write(SECOND_BATCH, &[&store(DATA, 1)[..], &[END]].concat());
        assert_eq!((rig.run(), rig.data()), (Ok(Progress::Ended), [1, after]));
    }
}

#[test]
fn a_semaphore_holds_its_batch_until_the_host_stores() {
    let wait_for_three = [0x0E00_C002, 3, DATA, 0];
    let mut rig = Rig::new(&[&wait_for_three, &store(DATA + 4, 9), &[END]]);
    assert_eq!((rig.run(), rig.data()), (Ok(Progress::Blocked), [0, 0]));
    rig.write(DATA, &[3]);
    assert_eq!((rig.run(), rig.data()), (Ok(Progress::Ended), [3, 9]));
}

#[test]
fn a_pipe_control_writes_a_number_or_the_time() {
    for (operation, written) in [(1, [5, 6]), (3, [77, 0])] {
        let mut rig = Rig::new(&[&[0x7A00_0004, operation << 14, DATA, 0, 5, 6], &[END]]);
        assert_eq!((rig.run(), rig.data()), (Ok(Progress::Ended), written));
    }
}

#[test]
fn what_cannot_be_done_stops_by_name() {
    for (command, words) in [
        (&[0x7100_0004][..], "does not implement MEDIA_OBJECT"),
        (&[0x7F7F_0000], "does not implement the command 0x7f7f"),
        (&[0x1200_0002, 0x9990, DATA, 0], "the register 0x9990, in MI_STORE_REGISTER_MEM"),
        (&store(0x40, 1), "nothing is bound at the GPU address 0x40"),
    ] {
        let error = Rig::new(&[command, &[END]]).run().unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}
