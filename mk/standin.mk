# Stand-ins for devices, which the tests run the GPU suites on. They need no toolkit.

STANDIN := $(BUILD)/standin
SHARED_STANDIN = $(CC) -std=c11 -D_GNU_SOURCE -Isrc $(FEWER_WARNINGS) $(SANITIZERS) $(CFLAGS) -fPIC -shared

test: $(addprefix $(STANDIN)/,benchdb-cuda libcuda.so.1 libnccl.so.2 ascend/libascendcl.so)

# Every file but those of the three libraries below stands for a cuda folder.
STANDIN_SOURCES := $(filter-out %/driver.c %/nccl.c %/ascend.c,$(wildcard tests/standin/*.c)) src/runners/fa/cuda/no_cudnn.c

$(STANDIN)/benchdb-cuda: $(BUILD)/obj/src/cli/cuda_main.o $(STANDIN_SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/benchdb.a
	@mkdir -p $(@D)
	@$(LINK) $^ -lm -ldl -o $@

$(STANDIN)/libcuda.so.1: tests/standin/driver.c tests/standin/standin.h | $(BUILD)/gen/sql.h
	@mkdir -p $(@D)
	@$(SHARED_STANDIN) $< -o $@
	@ln -sf $(@F) $(@D)/libnvidia-ml.so.1

$(STANDIN)/libnccl.so.2: tests/standin/nccl.c tests/standin/standin.h | $(BUILD)/gen/sql.h
	@mkdir -p $(@D)
	@$(SHARED_STANDIN) $< -o $@

$(STANDIN)/ascend/libascendcl.so: tests/standin/ascend.c src/runners/dtype.c tests/standin/standin.h | $(BUILD)/gen/sql.h
	@mkdir -p $(@D)
	@$(SHARED_STANDIN) $(filter %.c,$^) -lm -o $@
	@ln -sf $(@F) $(@D)/libnnopbase.so
	@ln -sf $(@F) $(@D)/libopapi.so

-include $(wildcard $(BUILD)/obj/tests/standin/*.d)
