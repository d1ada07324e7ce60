#include "base/cgroup.h"

#include "base/files.h"

#include <ftw.h>
#include <libgen.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

#define VERSION_2 "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

typedef struct {
    const char *path, *text;
} File;

static int remove_visited(const char *path, const struct stat *status, int kind, struct FTW *at) {
    (void)status, (void)kind, (void)at;
    return remove(path);
}

static int64_t read_with(const File *files, int64_t (*read)(SystemRoot)) {
    Arena arena = {0};
    Error err;
    char *root = mkdtemp(arena_printf(&arena, "%s/weir-cgroup-XXXXXX", P_tmpdir));
    assert_non_null(root);
    for (const File *file = files; file->path; file++) {
        const char *folder = dirname(arena_printf(&arena, "%s/%s", root, file->path));
        const char *name = basename(arena_cstr(&arena, str_of(file->path)));
        assert_int_equal(folder_make(folder, 0, &err), OK);
        assert_int_equal(file_write_durably(folder, name, str_of(file->text), &err), OK);
    }
    int64_t figure = read(root);
    assert_int_equal(nftw(root, remove_visited, 8, FTW_DEPTH | FTW_PHYS), 0);
    arena_free(&arena);
    return figure;
}

static int64_t cores_with(const File *files) {
    return read_with(files, cgroup_cores);
}

static int64_t megabytes_at_hand(SystemRoot root) {
    return (int64_t)(memory_at_hand(root) >> 20);
}

static void the_lowest_quota_above_the_process_counts_rounded_up(void **state) {
    (void)state;
    const File files[] = {
        {"proc/self/cgroup", "0::/jobs.slice/a:b.service\n"},
        {"proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" VERSION_2},
        {"sys/fs/cgroup/jobs.slice/cpu.max", "400000 100000\n"},
        {"sys/fs/cgroup/jobs.slice/a:b.service/cpu.max", "250000 100000\n"},
        {"sys/fs/cgroup/other.slice/cpu.max", "100000 100000\n"},
        {0},
    };
    assert_int_equal(cores_with(files), 3);
}

static void a_container_of_version_1_has_only_its_own_cgroup_mounted(void **state) {
    (void)state;
    const File files[] = {
        {"proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/1f/job\n0::/\n"},
        {"proc/self/mountinfo",
         "35 30 0:31 /docker/1f /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"},
        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n"},
        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
        {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n"},
        {"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n"},
        {0},
    };
    assert_int_equal(cores_with(files), 1);
}

static void there_may_be_no_quota(void **state) {
    (void)state;
    const File files[] = {
        {"proc/self/cgroup", "0::/\n"},
        {"proc/self/mountinfo", VERSION_2},
        {"sys/fs/cgroup/cpu.max", "max 100000\n"},
        {0},
    };
    assert_int_equal(cores_with(files), INT64_MAX);
    assert_int_equal(cores_with((File[]){{0}}), INT64_MAX);
}

static void memory_that_others_hold_is_not_at_hand(void **state) {
    (void)state;
    File files[] = {
        {"sys/fs/cgroup/memory.max", "max\n"},
        {"proc/self/cgroup", "0::/\n"},
        {"proc/self/mountinfo", VERSION_2},
        {"proc/meminfo", "MemTotal:  9000000 kB\nMemAvailable:   204800 kB\n"},
        {"proc/self/status", "Name:\tweir\nRssAnon:\t   10240 kB\n"},
        {0},
    };
    assert_int_equal(read_with(files, megabytes_at_hand), 210);
    files[0].text = "104857600\n";
    assert_int_equal(read_with(files, megabytes_at_hand), 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lowest_quota_above_the_process_counts_rounded_up),
        cmocka_unit_test(a_container_of_version_1_has_only_its_own_cgroup_mounted),
        cmocka_unit_test(there_may_be_no_quota),
        cmocka_unit_test(memory_that_others_hold_is_not_at_hand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
