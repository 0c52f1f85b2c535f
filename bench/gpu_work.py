"""llm and euler on one GPU, each beside its bound in the same run.

python3 bench/gpu_work.py BENCHDB"""

import sys

from suite import find, run_suite


def main(benchdb: str) -> None:
    gemm = run_suite(benchdb, "gemm", "--set=dtype=bf16", "--set=sizes=8192", "--set=devices=0")[0]
    llm = run_suite(benchdb, "llm", "--set=batches=1,64", "--set=devices=0")
    euler = run_suite(benchdb, "euler", "--set=backends=cuda", "--ranks=1")[0]
    step, read = (find(llm, f"llm/Llama-3-8B/step_{m} [batch 1,") for m in ("time", "bandwidth"))
    prefill = find(llm, "llm/Llama-3-8B/prefill_throughput [batch 64,")["value"]

    peak, own = "the memory's peak", f"gemm's {gemm['value']:.0f} in bf16"
    rows = [
        ("decoding, batch 1", f"{step['value']:.2f} ms a step", read["share_of_peak"], peak),
        ("prefill, batch 64", f"{prefill:.0f} TFLOP/s", prefill / gemm["value"], own),
        ("euler, 8192²", f"{euler['value'] / 1e3:.1f} G updates/s", euler["share_of_peak"], peak),
    ]
    print("| work | measured | share | of |\n|---|--:|--:|---|")
    for work, measured, share, bound in rows:
        print(f"| {work} | {measured} | {share:.0%} | {bound} |")


if __name__ == "__main__":
    main(sys.argv[1])
