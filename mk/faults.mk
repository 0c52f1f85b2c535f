# The programs that tests/cli/test_faults.py runs: benchdb's own objects, with faults put around them.
# `next` is benchdb as it would be with one more migration.

FAULTS := $(BUILD)/faults
FAULT_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/faults/*.c))
FAULT_WRAPS := $(patsubst %,-Xlinker --wrap=%,malloc calloc realloc strdup rename link fwrite statfs bdb_unique \
	sqlite3_prepare_v2 sqlite3_exec sqlite3_step sqlite3_column_text)
MIGRATIONS := $(filter sql/migrations/%,$(SQL))
NEXT_MIGRATION := $(FAULTS)/migrations/$(shell printf %04d $(words next $(MIGRATIONS)))_next.sql
NEXT_SQL := $(MIGRATIONS) $(NEXT_MIGRATION) $(filter-out $(MIGRATIONS),$(SQL))

test: $(FAULTS)/present $(FAULTS)/next

$(FAULTS)/present: $(FAULT_OBJECTS) $(BUILD)/benchdb.a
	@mkdir -p $(@D)
	@$(LINK) $^ $(FAULT_WRAPS) $(LIBRARIES) -o $@

$(FAULTS)/next: $(FAULT_OBJECTS) $(FAULTS)/store.o $(FAULTS)/sql.o $(BUILD)/benchdb.a
	@$(LINK) $^ $(FAULT_WRAPS) $(LIBRARIES) -o $@

$(NEXT_MIGRATION): tests/faults/next_format.sql
	@mkdir -p $(@D)
	@cp $< $@

$(FAULTS)/sql.h: $(NEXT_SQL) $(BUILD)/gen/sql.h
	@scripts/embed-sql.sh header $(NEXT_SQL) > $@

$(FAULTS)/sql.o: $(FAULTS)/sql.h
	@scripts/embed-sql.sh source $(NEXT_SQL) > $(@:.o=.c)
	@$(COMPILE) -c $(@:.o=.c) -o $@

$(FAULTS)/store.o: src/store/store.c $(FAULTS)/sql.h
	@$(COMPILE) -iquote $(FAULTS) -c $< -o $@

-include $(FAULT_OBJECTS:.o=.d) $(FAULTS)/store.d
