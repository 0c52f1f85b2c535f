# make fuzz         each format's libFuzzer target, under ASan and UBSan
# make fuzz-NAME    one of them: a folder of fixtures/formats, v3, or detect
#
# Needs clang and its runtime libraries. FUZZ_SECONDS is for each target. What a run learns is kept
# in FUZZ_CORPUS, and what breaks a reader in FUZZ_BUILD/findings.

FUZZ_CC ?= clang-14
FUZZ_SECONDS ?= 600
FUZZ_BUILD ?= build/fuzz
FUZZ_CORPUS ?= $(FUZZ_BUILD)/corpus
FUZZ_TARGETS := detect v3 $(notdir $(patsubst %/,%,$(wildcard fixtures/formats/*/)))
FUZZ_FLAGS := -O1 -g -DBDB_FUZZING -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_BUILD)/obj/%.o,$(filter src/base/% src/schema/% src/formats/%,$(SOURCES)))

fuzz_seeds = $(if $(filter detect,$1),fixtures/formats,$(if $(filter v3,$1),fixtures/v3,fixtures/formats/$1))

.PHONY: fuzz fuzz-targets

fuzz: $(FUZZ_TARGETS:%=fuzz-%)
fuzz-targets: $(FUZZ_TARGETS:%=$(FUZZ_BUILD)/bin/%)

fuzz-%: $(FUZZ_BUILD)/bin/%
	@mkdir -p $(FUZZ_CORPUS)/$* $(FUZZ_BUILD)/findings
	@$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -len_control=0 -timeout=30 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_BUILD)/findings/$*. $(FUZZ_CORPUS)/$* $(call fuzz_seeds,$*)

$(FUZZ_BUILD)/obj/%.o: %.c mk/fuzz.mk
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(LANGUAGE) $(FUZZ_FLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ_BUILD)/bin/%: tests/fuzz/target.c tests/fuzz/exercise.h $(FUZZ_OBJECTS)
	@mkdir -p $(@D)
	@$(FUZZ_CC) $(LANGUAGE) $(FUZZ_FLAGS) -fsanitize=fuzzer -DFORMAT='"$*"' $< $(FUZZ_OBJECTS) \
		$(shell $(PKG_CONFIG) --libs libcjson libcrypto zlib) -lm -o $@

-include $(FUZZ_OBJECTS:.o=.d)

$(BUILD)/obj/tests/unit/test_formats.o: CPPFLAGS += -DBDB_FIXTURES='"$(CURDIR)/fixtures"'
