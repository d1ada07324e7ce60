"""Resuming, savepoints, edited queries and damaged checkpoints."""

import json
import shutil
import signal
import struct

import pytest
import xxhash

from support.kafka_tables import numbers, table
from support.waiting import wait_until
from support.window_job import WindowJob
from toolbox.cache import ROOT

PRINT = "'connector' = 'print'"
FILES = "'connector' = 'filesystem', 'path' = 'out', 'format' = 'csv'"


class FolderJob:
    """Counts per key and minute what arrives in a folder, which it watches without end."""

    def __init__(self, weir):
        self.weir = weir
        self.input = weir.folder / "in"
        self.input.mkdir()

    def sql(self, sink=PRINT, where="TRUE", aggregate="COUNT(*)"):
        return f"""
            SET 'execution.checkpointing.interval' = '50 ms';
            SET 'pipeline.name' = 'counts';
            CREATE TABLE events (k STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH (
              'connector' = 'filesystem', 'path' = 'in', 'format' = 'csv',
              'source.monitor-interval' = '20 ms');
            CREATE TABLE counts (k STRING, n BIGINT) WITH ({sink});
            CREATE TABLE seen (k STRING) WITH ('connector' = 'print', 'standard-error' = 'true');
            CREATE VIEW kept AS SELECT * FROM events WHERE {where};
            EXECUTE STATEMENT SET BEGIN
              INSERT INTO counts SELECT k, {aggregate}
              FROM TUMBLE(TABLE kept, DESCRIPTOR(ts), INTERVAL '1' MINUTE)
              GROUP BY k, window_start, window_end;
              INSERT INTO seen SELECT k FROM events;
            END;
        """

    def add(self, *events):
        """Each event is a key and a time, "a 10:00:05"."""
        draft = self.weir.folder / "draft"
        draft.write_text("".join(event.replace(" ", ",2024-03-01 ") + "\n" for event in events))
        draft.rename(self.input / f"{len(list(self.input.iterdir()))}.csv")

    def start(self, *events, flags=(), **edits):
        """Returns once the job has read the events."""
        self.add(*events)
        running = self.weir.start(self.sql(**edits), *flags)
        running.wait_for_message(f"+I[{events[-1].split()[0]}]")
        return running

    def run(self, *events, **options):
        return self.start(*events, **options).stop()

    @property
    def folder(self):
        return self.weir.state_dir / "counts"

    def checkpoints(self):
        return sorted(self.folder.glob("*.checkpoint"), key=lambda path: int(path.stem))


@pytest.fixture
def job(weir):
    return FolderJob(weir)


def listing(weir, *arguments):
    return [json.loads(row) for row in weir.command(*arguments, "--output", "json").rows]


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_job_resumes_with_its_open_window(job, how):
    first = job.start("a 10:00:01", "b 10:00:02").stop(how)
    assert first.rows == []
    assert "stopped on checkpoint" in first.stderr
    second = job.run("a 10:00:03", "end 10:05:00")
    assert "resuming from checkpoint" in second.stderr
    assert sorted(second.rows) == ["+I[a, 2]", "+I[b, 1]"]
    assert "+I[b]" not in second.stderr


def test_the_watermark_survives_so_a_late_row_stays_late(job):
    assert job.run("a 10:00:01", "b 10:01:30").rows == ["+I[a, 1]"]
    second = job.run("a 10:00:30", "end 10:05:00")
    assert second.rows == ["+I[b, 1]"]
    assert "late" in second.stderr


def test_fresh_starts_over(job):
    job.run("a 10:00:01", "b 10:01:30")
    assert job.run("end 10:05:00", flags=["--fresh"]).rows == ["+I[a, 1]", "+I[b, 1]"]


def test_a_second_process_on_the_job_is_refused(weir, job):
    running = job.start("a 10:00:01")
    refusal = weir.run(job.sql(), status=1).stderr
    assert "already running" in refusal
    assert "pipeline.name" in refusal
    running.stop()


def test_an_edited_filter_keeps_the_state(job):
    job.run("a 10:00:01", "b 10:00:02")
    second = job.run("a 10:00:03", "b 10:00:04", "end 10:05:00", where="k <> 'b'")
    assert sorted(second.rows) == ["+I[a, 2]", "+I[b, 1]"]


def test_an_edit_that_does_not_fit_is_refused_before_anything_is_written(weir, job):
    job.run("a 10:00:01")
    stored = {path: path.read_bytes() for path in job.folder.iterdir()}
    job.add("end 10:05:00")
    edited = job.sql(aggregate="COUNT(DISTINCT ts)")
    refused = weir.run(edited, status=1)
    assert refused.rows == []
    assert "COUNT(DISTINCT ts" in refused.stderr
    assert stored == {path: path.read_bytes() for path in job.folder.iterdir()}
    accepted = job.run("z 10:09:00", aggregate="COUNT(DISTINCT ts)", flags=["--accept-state-loss"])
    assert accepted.rows == ["+I[end, 1]"]


def test_another_source_under_the_same_name_is_refused(weir, job):
    job.run("a 10:00:01")
    (weir.folder / "other").mkdir()
    refused = weir.run(job.sql().replace("'path' = 'in'", "'path' = 'other'"), status=1)
    assert "events" in refused.stderr
    assert "--fresh" in refused.stderr


def test_a_finished_statement_is_not_repeated_until_the_script_has_ended(weir, job):
    script = f"""
        SET 'table.dml-sync' = 'true';
        CREATE TABLE copy (k STRING) WITH ({FILES});
        INSERT INTO copy VALUES ('once');
        CREATE TABLE events (k STRING, ts STRING) WITH ('connector' = 'filesystem', 'path' = 'in',
          'format' = 'csv', 'source.monitor-interval' = '20 ms');
        INSERT INTO copy SELECT k FROM events LIMIT 2;
    """

    def copied():
        files = (weir.folder / "out").glob("[!.]*")
        return sorted(line for file in files for line in file.read_text().split())

    running = weir.start(script)
    running.wait_for_message("job.sql:7")
    running.kill()
    job.add("a 10:00:00", "b 10:00:00")
    assert "finished in an earlier run" in weir.run(script).stderr
    assert copied() == ["a", "b", "once"]
    weir.run(script)
    assert copied() == ["a", "a", "b", "b", "once", "once"]


def test_fresh_holds_for_the_statements_that_a_stopped_script_did_not_reach(weir, job):
    script = (
        job.sql().partition("EXECUTE")[0]
        + """
        SET 'table.dml-sync' = 'true';
        INSERT INTO seen SELECT k FROM events LIMIT 1;
        INSERT INTO counts VALUES ('between', 1);
        INSERT INTO counts SELECT k, 1 FROM events;
    """
    )

    def run_until_last_statement():
        running = weir.start(script)
        running.wait_until(lambda: "+I[a, 1]" in running.rows, "the last statement")
        return running.stop().rows

    job.add("a 10:00:00")
    assert "+I[between, 1]" in run_until_last_statement()
    (job.input / "0.csv").rename(weir.folder / "aside")
    anew = weir.start(script, "--fresh")
    anew.wait_for_message("starting over")
    anew.stop()
    (weir.folder / "aside").rename(job.input / "again.csv")
    assert "+I[between, 1]" in run_until_last_statement()


def test_a_source_that_had_ended_is_not_passed_over_once_it_has_no_end(weir, job):
    def script(option):
        return (
            job.sql().partition("EXECUTE")[0]
            + f"""
            CREATE TABLE other (k STRING)
            WITH ('connector' = 'filesystem', 'path' = 'other', 'format' = 'csv' {option});
            CREATE TABLE endless (k INT) WITH ('connector' = 'datagen', 'rows-per-second' = '50');
            EXECUTE STATEMENT SET BEGIN
              INSERT INTO counts SELECT k, 1 FROM other;
              INSERT INTO counts SELECT k, 0 FROM events LIMIT 1;
              INSERT INTO seen SELECT 'tick' FROM endless;
            END;
        """
        )

    job.add("limited 10:00:00")
    (weir.folder / "other").mkdir()
    (weir.folder / "other/1").write_text("a\n")
    for _ in range(2):
        running = weir.start(script(""))
        running.wait_for_message("+I[tick]\n" * 5)
        running.stop()
    (weir.folder / "other/2").write_text("b\n")
    edited = script(", 'source.monitor-interval' = '20 ms'")
    assert "`other` had ended" in weir.run(edited, status=1).stderr
    assert weir.start(edited, "--accept-state-loss").wait_for_rows(1) == ["+I[b, 1]"]


def test_a_named_job_keeps_its_checkpoint_when_a_namesake_comes_or_goes(weir, job):
    namesake = """
        CREATE TABLE nowhere (k STRING) WITH ('connector' = 'blackhole');
        INSERT INTO nowhere SELECT k FROM events;
    """
    job.run("a 10:00:05")
    both = weir.start(job.sql() + namesake)
    both.wait_for_message("starting with no earlier checkpoint")
    assert both.stop().stderr.count("resuming from checkpoint") == 1
    alone = weir.start(job.sql().partition("EXECUTE")[0] + namesake)
    alone.wait_for_message("resuming from checkpoint")
    alone.stop()
    resumed = job.start("a 10:00:10", "b 10:01:30")
    assert resumed.wait_for_rows(1) == ["+I[a, 2]"]


def test_statements_between_the_same_tables_keep_their_checkpoints_when_one_is_added(weir, job):
    def run(*labels):
        tables = job.sql().partition("EXECUTE")[0]
        inserts = "".join(
            f"INSERT INTO counts SELECT '{label}', 1 FROM events;" for label in labels
        )
        running = weir.start(tables + inserts)
        running.wait_for_rows(1)
        return running.stop().rows

    job.add("a 10:00:05")
    assert run("old") == ["+I[old, 1]"]
    assert run("new", "old") == ["+I[new, 1]"]
    assert run("newest", "old", "new") == ["+I[newest, 1]"]


def test_offsets_of_rows_in_an_unfinished_file_need_their_checkpoint(weir, kafka):
    topic = kafka.topic(1)
    kafka.produce(topic, numbers(1, 2))
    options = {"properties.group.id": topic, "properties.auto.offset.reset": "earliest"}
    script = f"""
        SET 'execution.checkpointing.interval' = '50 ms';
        {table("t", "n INT", kafka.address, topic, options)}
        CREATE TABLE archive (n INT) WITH ({FILES});
        INSERT INTO archive SELECT n FROM t;
    """
    running = weir.start(script)
    running.wait_until(lambda: kafka.committed(topic, topic) == {0: 2}, "the commit")
    running.kill()
    assert "would lose rows" in weir.run(script, "--fresh", status=1).stderr
    anew = weir.start(script, "--fresh", "--accept-state-loss")
    anew.wait_for_message("out holds 1 unfinished file of another run")
    anew.stop()
    assert [file.read_text() for file in (weir.folder / "out").iterdir()] == ["1\n2\n"]


def test_a_job_that_only_shows_rows_keeps_nothing(weir):
    running = weir.start("""
        CREATE TABLE t (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '100');
        SELECT * FROM t""")
    running.wait_for_rows(1)
    running.stop()
    assert not weir.state_dir.exists()


@pytest.mark.parametrize("harm", [flip_a_byte, lambda path: path.write_bytes(b"")])
def test_a_damaged_checkpoint_gives_way_to_the_one_before(job, harm):
    running = job.start("a 10:00:01")
    newest = int(job.checkpoints()[-1].stem)
    wait_until(lambda: not (job.folder / f"{newest + 1}.checkpoint").exists(), "a checkpoint")
    running.stop()
    harm(job.checkpoints()[-1])
    second = job.run("end 10:05:00")
    assert "is damaged" in second.stderr
    assert second.rows == ["+I[a, 1]"]


def test_exactly_once_output_never_goes_back_to_the_one_before(weir, job):
    job.run("a 10:00:01", "b 10:01:30", sink=FILES)
    flip_a_byte(job.checkpoints()[-1])
    refusal = weir.run(job.sql(sink=FILES), status=1).stderr
    assert "is damaged" in refusal
    assert "--fresh" in refusal


@pytest.mark.parametrize("pattern", ["*.checkpoint", "*.state"])
def test_a_job_never_starts_empty_when_all_is_damaged(weir, job, pattern):
    job.run("a 10:00:01")
    job.run("b 10:00:02")
    for path in job.folder.glob(pattern):
        flip_a_byte(path)
    assert "damaged" in weir.run(job.sql(), status=1).stderr


def test_a_newer_format_is_refused(weir, job):
    job.run("a 10:00:01")
    path = job.checkpoints()[-1]
    body = path.read_bytes()[:-8]
    body = body[:8] + struct.pack("<q", 99) + body[16:]
    path.write_bytes(body + struct.pack("<Q", xxhash.xxh3_64_intdigest(body)))
    refusal = weir.run(job.sql(), status=1).stderr
    assert "version 99" in refusal
    assert "newer weir" in refusal


@pytest.mark.parametrize("uri", ["hdfs://namenode/flink", "s3://bucket/flink"])
def test_a_checkpoint_uri_that_weir_cannot_write_is_refused(weir, uri):
    refusal = weir.run(f"SET 'state.checkpoints.dir' = '{uri}'; SELECT 1", status=1)
    assert "job.sql:1:31" in refusal.stderr
    assert "file://" in refusal.stderr
    assert refusal.rows == []


def test_a_file_uri_names_the_checkpoint_folder(weir, job):
    job.run("a 10:00:01", flags=["-D", f"execution.checkpointing.dir=file://{weir.folder}/kept"])
    assert list((weir.folder / "kept/counts").glob("*.checkpoint"))


@pytest.mark.parametrize("key", ["execution.state-recovery.path", "execution.savepoint.path"])
def test_a_savepoint_starts_a_run_that_then_resumes_from_its_own_checkpoints(weir, job, key):
    running = job.start("a 10:00:01")
    [savepoint] = weir.command("state", "save", "counts", "saved").rows
    running.stop()
    assert [row["status"] for row in listing(weir, "state", "list", "saved")] == ["savepoint"]
    shutil.rmtree(weir.state_dir)
    flags = ["-D", f"{key}={savepoint}"]
    assert "starting from the savepoint" in job.run("a 10:00:02", flags=flags).stderr
    shutil.rmtree(savepoint)
    third = job.run("end 10:05:00", flags=flags)
    assert "resuming from checkpoint" in third.stderr
    assert third.rows == ["+I[a, 2]"]


def test_a_savepoint_leaves_no_file_in_progress(weir, job):
    running = job.start("a 10:00:01", "b 10:01:30", sink=FILES)
    weir.command("state", "save", weir.script(job.sql(sink=FILES)))
    running.kill()
    assert [file.read_text() for file in (weir.folder / "out").glob("[!.]*")] == ["a,1\n"]


def start_with_a_staged_row(job):
    out = job.weir.folder / "out"
    running = job.start("a 10:00:01", "b 10:01:30", sink=FILES)
    running.wait_until(lambda: any(file.read_text() for file in out.glob(".*")), "a staged row")
    staged_after = int(job.checkpoints()[-1].stem)
    running.wait_until(lambda: int(job.checkpoints()[-1].stem) > staged_after, "its checkpoint")
    return running


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_killed_jobs_folder_as_a_savepoint_publishes_its_open_file(weir, job, is_copy):
    out = weir.folder / "out"
    start_with_a_staged_row(job).kill()
    folder = shutil.copytree(job.folder, weir.folder / "copy") if is_copy else job.folder
    job.run("end 10:05:00", sink=FILES, flags=["-D", f"execution.state-recovery.path={folder}"])
    assert sorted(file.read_text() for file in out.glob("[!.]*")) == ["a,1\n", "b,1\n"]


def test_runs_from_a_copy_take_no_rows_from_a_job_that_goes_on(weir, job):
    out = weir.folder / "out"
    running = start_with_a_staged_row(job)
    [hidden] = out.glob(".*")
    running.popen.send_signal(signal.SIGSTOP)
    copy = shutil.copytree(job.folder, weir.folder / "copy")
    running.popen.send_signal(signal.SIGCONT)
    job.add("e 10:04:30")
    running.wait_until(lambda: hidden.read_text() == "a,1\nb,1\n", "a later row")
    published = out / hidden.name.split(".")[1]
    for name in ("second", "third"):
        sql = job.sql(sink=FILES).replace("'counts'", f"'{name}'")
        other = weir.start(sql, "-D", f"execution.state-recovery.path={copy}")
        other.wait_for_message("+I[e]")
        assert "unless their own job is to go on" in other.stop().stderr
        assert published.read_text() == "a,1\n"
    running.stop()
    assert published.read_text() == "a,1\nb,1\n"
    assert list(out.glob(".*")) == []


def test_tidying_spares_a_savepoint_request_that_is_being_written(job):
    running = job.start("a 10:00:05")
    request, litter = job.folder / "savepoint-request.draft", job.folder / "0.checkpoint.draft"
    request.touch()
    litter.touch()
    running.wait_until(lambda: not litter.exists(), "the tidying")
    running.stop()
    assert request.exists()


def test_state_lists_and_inspects(weir, job):
    assert listing(weir, "state") == []
    running = job.start("a 10:00:01")
    assert [(row["job"], row["status"]) for row in listing(weir, "state")] == [
        ("counts", "running")
    ]
    running.stop()
    assert [row["status"] for row in listing(weir, "state")] == ["stopped"]
    parts = listing(weir, "state", "inspect", "counts")
    assert [part["part"] for part in parts] == ["checkpoint", "source", "state", "sink", "sink"]
    assert "COUNT(*)" in parts[2]["meaning"]
    assert "no such job is running" in weir.command("state", "save", "counts", status=1).stderr


def test_a_checkpoint_of_format_version_1_opens(weir):
    stored = ROOT / "tests/stored/version-1"
    shutil.copytree(stored / "state", weir.state_dir)
    result = weir.run(stored / "job.sql")
    assert "resuming from checkpoint" in result.stderr
    assert sorted(result.rows) == (stored / "rows-after.txt").read_text().splitlines()


def test_exactly_once_output_is_not_repeated_when_the_state_is_lost(weir, kafka):
    job = WindowJob(kafka, weir.folder, "exactly-once")
    job.feed()
    running = weir.start(job.sql())
    running.wait_until(job.written, "a first commit")
    running.stop()
    written = job.written()
    shutil.rmtree(weir.state_dir)
    assert "twice" in weir.run(job.sql(), status=1).stderr
    assert job.written() == written
