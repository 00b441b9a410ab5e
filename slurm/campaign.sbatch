#!/bin/bash
# One campaign as a job array, with a shard for each task:
#
#     sbatch --array=1-16 slurm/campaign.sbatch DIR --device dg2 --count 1000000
#     genlab report DIR
#
# All that follows DIR goes to `genlab check`. The nodes must share DIR, and have genlab on their
# PATH or at $GENLAB. They need the same ocloc too, as in a shared $GENLAB_TOOLS.
# A task that is requeued or submitted again goes on where it stopped. To submit
# only some tasks again, set SHARDS to the size of the whole array.
#
#SBATCH --job-name=genlab
#SBATCH --array=1-4
#SBATCH --cpus-per-task=1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=genlab-%A-%a.log

folder=${1:?usage: sbatch [--array=1-N] campaign.sbatch DIR [OPTIONS OF genlab check]}
shift

"${GENLAB:-genlab}" check --out "$folder" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
    --shard "${SLURM_ARRAY_TASK_ID:?this must run as a job array}/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" "$@"
status=$?

# A finding is a result, not a failed job.
[ "$status" = 1 ] || exit "$status"
