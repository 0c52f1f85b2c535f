# make fuzz         every libFuzzer target, under ASan and UBSan
# make fuzz-NAME    one of them: a folder of fixtures/formats, v3, detect, config or serve
#
# Needs clang and its runtime libraries. FUZZ_SECONDS is for each target. What a run learns is kept
# in FUZZ_CORPUS, and what breaks something in FUZZ_BUILD/findings.

FUZZ_CC ?= clang-14
FUZZ_SECONDS ?= 600
FUZZ_BUILD ?= build/fuzz
FUZZ_CORPUS ?= $(FUZZ_BUILD)/corpus
FUZZ_TARGETS := detect v3 config serve $(notdir $(patsubst %/,%,$(wildcard fixtures/formats/*/)))
FUZZ_FLAGS := -O1 -g -DBDB_FUZZING -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/obj/%.o,$(filter src/base/% src/schema/% src/formats/%,$(SOURCES)))

FUZZ_CONFIG_OBJECTS := $(FUZZ_BUILD)/obj/src/compare/config.o $(FUZZ_BUILD)/obj/src/compare/fields.o
FUZZ_SERVE_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/obj/%.o,$(filter src/serve/% src/store/% src/query/% src/dashboard/% src/upload/chains.c,$(SOURCES)))
FUZZ_LINK = $(FUZZ_CC) $(LANGUAGE) $(FUZZ_FLAGS) -fsanitize=fuzzer

fuzz_seeds_detect := fixtures/formats
fuzz_seeds_v3 := fixtures/v3
fuzz_seeds_config := fixtures/config
fuzz_seeds_serve := fixtures/requests
fuzz_seeds = $(or $(fuzz_seeds_$1),fixtures/formats/$1)

.PHONY: fuzz fuzz-targets

fuzz: $(FUZZ_TARGETS:%=fuzz-%)
fuzz-targets: $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/bin/%)

fuzz-%: $(FUZZ_BUILD)/bin/%
	@mkdir -p $(FUZZ_CORPUS)/$* $(FUZZ_BUILD)/findings
	@$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -len_control=0 -timeout=30 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_BUILD)/findings/$*. $(FUZZ_CORPUS)/$* $(call fuzz_seeds,$*)

$(FUZZ_BUILD)/obj/%.o: %.c mk/fuzz.mk | $(BUILD)/gen/sql.h
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(LANGUAGE) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ_BUILD)/bin/%: tests/fuzz/target.c tests/fuzz/mutator.c tests/fuzz/exercise.h $(FUZZ_OBJECTS)
	@mkdir -p $(@D)
	@$(FUZZ_LINK) -DFORMAT='"$*"' $(filter-out %.h,$^) $(shell $(PKG_CONFIG) --libs libcjson libcrypto zlib) -lm -o $@

# What these two do not mean to explore comes from the ordinary build.
$(FUZZ_BUILD)/bin/config: $(FUZZ_CONFIG_OBJECTS)
$(FUZZ_BUILD)/bin/serve: $(FUZZ_SERVE_OBJECTS) tests/fuzz/requests.h
$(FUZZ_BUILD)/bin/config $(FUZZ_BUILD)/bin/serve: $(FUZZ_BUILD)/bin/%: tests/fuzz/%.c tests/fuzz/mutator.c \
		$(filter-out $(FUZZ_BUILD)/obj/src/formats/%,$(FUZZ_OBJECTS)) $(BUILD)/benchdb.a
	@mkdir -p $(@D)
	@$(FUZZ_LINK) $(FIXTURES_FLAG) $(filter %.c %.o,$^) $(BUILD)/benchdb.a $(LIBRARIES) -o $@

-include $(patsubst %.o,%.d,$(FUZZ_OBJECTS) $(FUZZ_CONFIG_OBJECTS) $(FUZZ_SERVE_OBJECTS))

FIXTURES_FLAG := -DBDB_FIXTURES='"$(CURDIR)/fixtures"'
$(BUILD)/obj/tests/unit/test_formats.o $(BUILD)/obj/tests/unit/test_access.o: CPPFLAGS += $(FIXTURES_FLAG)
