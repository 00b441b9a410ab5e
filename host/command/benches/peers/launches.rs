//! What one small launch costs under our platform, beside the same under the real driver and on PoCL.

use std::process::Command;

use gen_isa::Isa;

use crate::Result;
use crate::measure::GENLAB;

/// Prints the median microseconds from enqueueing a kernel to its end.
const HOST: &str = "
import statistics, time, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue, buffer = cl.CommandQueue(context), cl.Buffer(context, 0, 256)
kernel = cl.Program(context, 'kernel void k(global int *p) { p[get_global_id(0)] = 1; }').build().k
def launch():
    start = time.perf_counter()
    kernel(queue, (64,), None, buffer).wait()
    return time.perf_counter() - start
print(round(1e6 * statistics.median(launch() for _ in range(2000))))";

fn microseconds(isa: Isa, driver: &str) -> Result<i64> {
    let mut command = Command::new(GENLAB);
    command.args([
        "exec",
        "--device",
        isa.device(),
        "--driver",
        driver,
        "/usr/bin/python3",
        "-c",
        HOST,
    ]);
    printed_by(&mut command)
}

fn on_pocl() -> Result<i64> {
    let mut command = Command::new("/usr/bin/python3");
    printed_by(
        command.args(["-c", HOST]).env("PYOPENCL_CTX", "portable").env("POCL_DEVICES", "basic"),
    )
}

fn printed_by(command: &mut Command) -> Result<i64> {
    let output = command.output()?;
    let failed = |_| String::from_utf8_lossy(&output.stderr).into_owned().into();
    String::from_utf8_lossy(&output.stdout).trim().parse().map_err(failed)
}

pub fn report() -> Result {
    println!("microseconds    genlab     intel      more");
    for &isa in Isa::ALL {
        let (own, real) = (microseconds(isa, "genlab")?, microseconds(isa, "intel")?);
        println!("{:12}{own:10}{real:10}{:10}", isa.device(), real - own);
    }
    println!("{:12}{:10}", "PoCL", on_pocl()?);
    Ok(())
}
