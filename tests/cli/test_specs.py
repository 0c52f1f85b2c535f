"""The inventory."""

import os
import platform

from standins import Machine


def inventory(cases):
    return {name[6:]: case["text"] for name, case in cases.items() if name.count("/") == 1}


def test_it_succeeds_with_no_gpu_and_has_null_for_what_is_missing(project):
    found = inventory(Machine(project).run("specs", gpus=0))
    assert found["os_kernel"] == platform.release()
    assert 1 <= int(found["cpu_usable"]) <= len(os.sched_getaffinity(0))
    assert found["gpu_count"] == "0" and "gpu0_name" not in found
    assert set(found) >= {"version_cudnn", "version_nccl", "version_mpi", "cpu_microcode"}
    assert "kernel" in project.run("run", "specs").stdout


def test_boards_are_matched_by_address_and_hidden_ones_are_listed(project):
    found = inventory(Machine(project).run("specs", gpus=3, visible=2))
    assert [found[f"gpu{i}_vbios"] for i in range(3)] == ["96.00.00", "96.00.01", "96.00.02"]
    assert found["gpu1_uuid"] == "GPU-01010101-0101-0101-0101-010101010101"
    assert (found["gpu1_capability"], found["gpu2_capability"]) == ("9.0", None)
    assert (found["gpu1_peak_memory_gb_s"], found["gpu1_nvlinks"]) == ("2", "2")
    assert (found["gpu1_celsius"], found["gpu1_throttle"]) == (None, "none")
    assert (found["version_driver"], found["version_cuda_driver"]) == ("550.1", "12.4")


def test_every_run_carries_it_as_v3_allows_and_in_one_hardware_class(project):
    machine = Machine(project)
    machine.run("gemm", "--node=rack7", gpus=2)
    (runner,) = machine.stored()[0]["runners"]
    assert (runner["name"], runner["type"], runner["gpu_count"]) == ("cuda", "Stand-in GPU", 2)
    details = runner["extra_info"]
    assert (details["hostname"], details["gpu1_pci"]) == ("rack7", "0000:a1:00.0")
    assert {type(value) for value in details.values()} == {str, type(None)}
    machine.run("gemm", gpus=2, fault="throttle:sensors")
    assert len(project.series()) == 2


def test_a_driver_that_crashes_costs_only_its_part(project):
    found = inventory(Machine(project).run("specs", fault="crash:nvml"))
    assert found["gpu_problem"] == "crashed: Killed" and found["cpu_model"]
