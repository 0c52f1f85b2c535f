# The benchmarks of `time`, `ab` and `bisect`.

BENCHMARKS += lab

bench: $(BUILD)/lab-sim

$(BUILD)/obj/bench/lab_sim.o: WARNINGS := -Wall -Wextra $(if $(WERROR),-Werror)
$(BUILD)/lab-sim: $(BUILD)/obj/bench/lab_sim.o $(BUILD)/benchdb.a
	@$(LINK) $^ $(LIBRARIES) -o $@

-include $(BUILD)/obj/bench/lab_sim.d
