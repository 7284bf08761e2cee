# `make` creates an installed tree in build/. docs/building.md describes every target and variable.

PREFIX ?= /usr/local
CARGO ?= cargo
ABIS ?= mpich standard openmpi
PROFILE ?= release
ifeq ($(origin FC),default)
FC := $(notdir $(firstword $(foreach name,gfortran flang flang-new,$(shell command -v $(name)))))
endif

debug := $(filter-out 0,$(DEBUG))
dev := $(filter dev,$(PROFILE))
TREE := build$(if $(dev),/dev$(if $(debug),-debug),$(if $(debug),/debug))
target := $(or $(CARGO_TARGET_DIR),target)
version := $(shell sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' Cargo.toml)
sources := $(shell find src -name '*.rs') Cargo.toml Cargo.lock build.rs

library_mpich := libmpi.so.12
library_standard := libmpi_abi.so.1
# Not in lib, where a search path or ldconfig would select it for every program built with Open MPI.
library_openmpi := ferry/libmpi.so.40
# The sonames of other MPI libraries, for a library search path that includes lib/ferry.
aliases := libmpi.so.0 libmpi.so.12 libmpich.so.12 libmpicxx.so.12 libmpichcxx.so.12
fortran_aliases := libmpifort.so.0 libmpifort.so.12 libmpichfort.so.12
openmpi_fortran_aliases := libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40
features_mpich := $(if $(debug),debug)
features_standard := $(features_mpich) standard-abi
features_openmpi := $(features_mpich) openmpi-abi
# Tests for Open MPI's ABI need its headers.
abi_flags := $(addprefix --abi ,$(filter-out openmpi,$(ABIS)))
programs := $(filter mpicc mpiexec ferry-%,$(basename $(notdir $(wildcard src/bin/*))))

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all libraries dev check headers run test test-c test-slow test-tools test-debug test-packages test-bindings \
	test-aarch64 test-asan test-launchers test-scale test-networks test-verbs test-nfs test-fortran test-openmpi \
	fuzz conformance bench install dist clean

support := $(patsubst cmake/%,lib/cmake/Ferry/%,$(wildcard cmake/*)) lib/pkgconfig/ferry.pc lib/pkgconfig/ferry-abi.pc \
	lib/pkgconfig/ferry-fortran.pc \
	$(patsubst man/%,share/man/man1/%,$(wildcard man/*)) share/modulefiles/ferry/$(version) share/doc/ferry/LICENSE

all: libraries $(addprefix $(TREE)/,bin/mpicc $(support))
libraries: $(addprefix $(TREE)/,$(foreach abi,$(ABIS),lib/$(library_$(abi))) include/mpi.h include/mpi_abi/mpi.h)
libraries: $(TREE)/lib/ferry/libferry_loader.so
libraries: $(addprefix $(TREE)/,$(if $(filter mpich,$(ABIS)),lib/libmpifort.so.12 share/ferry/fortran-compiler))
libraries: $(if $(filter openmpi,$(ABIS)),$(TREE)/lib/ferry/libmpi_mpifh.so.40)

# Replaces a file without writing into it, since a running job may have it mapped.
copy_file = mkdir -p $(dir $2) && cp --remove-destination $1 $2

# Each feature set has its own target directory, so that one build does not invalidate another.
ifdef dev
# mpicc and ferry-run do not use the library, but cargo would relink them whenever it changes.
wrappers_are_current = $(shell [ -z "$$(find src/bin -newer $(built_programs)/ferry-run 2>&1)" ] && echo yes)
stale_programs = $(if $(wrappers_are_current),$(filter-out mpicc ferry-run,$(programs)),$(programs))
target_directory = $(target)$(if $(debug)$(filter-out mpich,$1),/$1$(if $(debug),-debug))
build_library = $(CARGO) build --quiet --message-format short --lib $(if $(filter mpich,$1),$(addprefix --bin ,$(stale_programs))) \
	--features '$(features_$1)' --target-dir $(target_directory) && $(call copy_file,$(target_directory)/debug/libferry.so,$@)
built_programs := $(call target_directory,mpich)/debug
$(TREE)/bin/mpicc: $(TREE)/lib/$(library_mpich)
else
target_directory = $(target)/$1$(if $(debug),-debug)
# Cargo skips link-time optimisation when it also builds an rlib, hence `cargo rustc`. In the archive the MPI_ names
# are weak, so that a profiling tool can define them. Open MPI's ABI serves existing binaries, and needs no archive.
build_library = $(CARGO) rustc --locked --release --lib --crate-type cdylib$(if $(filter-out openmpi,$1),$(and_archive)) \
	--features '$(features_$1)' --target-dir $(target_directory) && \
	$(call copy_file,$(target_directory)/release/libferry.so,$@) $(if $(filter-out openmpi,$1),&& $(copy_archive))
and_archive := ,staticlib
copy_archive = objcopy --wildcard --weaken-symbol='MPI_*' --strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd \
	$(target_directory)/release/libferry.a $(basename $(basename $@)).a
build_programs = $(CARGO) build --locked --profile tools $(addprefix --bin ,$(programs)) --features '$(features_mpich)' \
	--target-dir $(target)
built_programs := $(target)/tools
endif

$(TREE)/lib/$(library_mpich): $(sources)
	@$(call build_library,mpich)
	@for name in libmpi.so libmpich.so libmpich.so.12 libmpicxx.so.12 libmpichcxx.so.12; do ln -sf $(@F) $(@D)/$$name; done
	@mkdir -p $(@D)/ferry && for name in $(aliases); do ln -sf ../$(@F) $(@D)/ferry/$$name; done

$(TREE)/lib/$(library_standard): $(sources)
	@$(call build_library,standard)
	@ln -sf $(@F) $(@D)/libmpi_abi.so

$(TREE)/lib/$(library_openmpi): $(sources)
	@$(call build_library,openmpi)
	@ln -sf $(@F) $(@D)/libmpi_cxx.so.40

# The Fortran library is written in Rust, so only the module files need a Fortran compiler. One build serves all profiles.
fortran_sources := $(shell find fortran xtask/src src/abi -type f)
fortran_archive = $(target)/fortran/$1/fortran/libferry_fortran.a

# The ABIs share the generator's intermediate files.
$(call fortran_archive,%): $(fortran_sources)
	@CARGO_BUILD_BUILD_DIR=$(target)/fortran $(CARGO) build --locked --quiet --package ferry-fortran --profile fortran \
		$(if $(filter openmpi,$*),--features openmpi-abi) --target-dir $(target)/fortran/$* && touch $@

link_fortran_library = rm -f $@ && $(CC) -shared -o $@ -Wl,-soname,$(@F),--version-script=fortran/exports.map,--gc-sections,-S \
	-Wl,-z,defs,-z,now,--undefined=mpi_init_ $< -Wl,--enable-new-dtags,-rpath,'$$ORIGIN' $| -pthread -ldl $(LDFLAGS)

# In the archive, the procedures are weak for profiling tools, and Rust's symbols because libmpi.a has them too.
$(TREE)/lib/libmpifort.so.12: $(call fortran_archive,mpich) | $(TREE)/lib/$(library_mpich)
	@objcopy --wildcard $(foreach pattern,mpi* MPI_[A-Z][A-Z]* _R* rust_eh_personality,--weaken-symbol='$(pattern)') \
		--strip-debug --remove-section=.llvmbc --remove-section=.llvmcmd $< $(@D)/libmpifort.a
	@$(link_fortran_library)
	@for name in libmpifort.so libmpichfort.so libmpichfort.so.12; do ln -sf $(@F) $(@D)/$$name; done
	@for name in $(fortran_aliases); do ln -sf ../$(@F) $(@D)/ferry/$$name; done

$(TREE)/lib/ferry/libmpi_mpifh.so.40: $(call fortran_archive,openmpi) | $(TREE)/lib/$(library_openmpi)
	@$(link_fortran_library)
	@for name in $(openmpi_fortran_aliases); do ln -sf $(@F) $(@D)/$$name; done

$(TREE)/share/ferry/modules.f90: $(fortran_sources)
	@$(CARGO) run --locked --quiet --package xtask --no-default-features --bin fortran-sources --target-dir $(target)/fortran -- $(@D)
	@mkdir -p $(TREE)/include && mv $(@D)/mpif.h $(TREE)/include

# The file has the command and version of the compiler that built include/*.mod. mpifort builds them for any other.
ifneq ($(FC),$(shell sed 1q $(TREE)/share/ferry/fortran-compiler 2>/dev/null))
.PHONY: $(TREE)/share/ferry/fortran-compiler
endif
$(TREE)/share/ferry/fortran-compiler: $(TREE)/share/ferry/modules.f90
	@rm -f $(TREE)/include/*.mod && : >$@
ifeq ($(FC),)
	@echo 'No Fortran compiler was found, so mpi.mod and mpi_f08.mod are left out. mpifort builds them on first use.'
else
	@cd $(TREE)/include && $(FC) -fsyntax-only ../share/ferry/modules.f90
	@{ echo '$(FC)' && $(FC) --version | sed 1q; } >$@
endif

$(TREE)/bin/mpicc: $(sources)
	@$(build_programs)
	@$(call copy_file,$(addprefix $(built_programs)/,$(programs)),$(@D)/)
	@for name in mpicxx mpic++ mpicc_abi mpicxx_abi mpifort mpif90 mpif77; do ln -sf mpicc $(@D)/$$name; done
	@ln -sf mpiexec $(@D)/mpirun

$(TREE)/lib/ferry/libferry_loader.so: $(wildcard loader/src/*) loader/Cargo.toml
	@$(CARGO) rustc --quiet --locked --release --package ferry-loader --target-dir $(target)/loader -- \
		-Clink-arg=-nostartfiles -Clink-arg=-Wl,-z,defs
	@$(call copy_file,$(target)/loader/release/$(@F),$@)

$(TREE)/include/%.h: include/%.h
	@$(call copy_file,$<,$@)

expand_template = mkdir -p $(@D) && sed 's/@VERSION@/$(version)/' $< >$@
man_aliases_mpicc := mpicxx mpicc_abi mpicxx_abi
man_aliases_mpifort := mpif90 mpif77
man_aliases_mpiexec := mpirun

$(TREE)/lib/cmake/Ferry/%: cmake/% Cargo.toml
	@$(expand_template)

$(TREE)/lib/pkgconfig/%: packaging/% Cargo.toml
	@$(expand_template) && for name in mpi mpi-c mpi-cxx; do ln -sf ferry.pc $(@D)/$$name.pc; done
	@ln -sf ferry-fortran.pc $(@D)/mpi-fort.pc

$(TREE)/share/man/man1/%.1: man/%.1 Cargo.toml
	@$(expand_template) $(foreach name,$(man_aliases_$*),&& ln -sf $(@F) $(@D)/$(name).1)

$(TREE)/share/modulefiles/ferry/%: packaging/modulefile
	@$(expand_template)

$(TREE)/share/doc/ferry/%: %
	@$(call copy_file,$<,$@)

headers:
	@$(CARGO) xtask headers

# The quick, unoptimised build, in build/dev. `make check` adds the C tests, or those that T names.
dev check: ABI ?= mpich
dev: headers
	@$(MAKE) PROFILE=dev ABIS=$(ABI)

check: dev
	@c_tests/run --tree build/dev$(if $(debug),-debug) --abi $(ABI) $(T)

run: all
	$(TREE)/bin/mpicc -O2 examples/halo.c -o $(TREE)/halo -lm
	$(TREE)/bin/mpiexec -n 4 $(TREE)/halo

test: all
	$(CARGO) test --locked --quiet --features '$(features_mpich)'
	$(CARGO) test --locked --quiet --package ferry-test-harness
	@$(MAKE) test-c

test-c: all
	c_tests/run --tree $(TREE) $(abi_flags) $(T)

test-slow: all
	c_tests/run --tree $(TREE) --group slow $(T)

# These need more than Rust, make and a C compiler; .ci/run installs it.
test-tools test-bindings test-launchers test-scale test-networks test-verbs test-nfs test-fortran: test-%: all
	c_tests/run --tree $(TREE) $(abi_flags) $(if $(filter tools,$*),$(addprefix --abi ,$(filter openmpi,$(ABIS)))) --group $* $(T)

# `make conformance` runs every suite on this ABI.
test-openmpi: openmpi_suites := abi comm datatype fortran mpit object openmpi topology
test-openmpi: all
	c_tests/run --tree $(TREE) --abi openmpi --group default --group fortran $(or $(T),$(openmpi_suites))

# Unoptimised, which builds in a fraction of the time and checks for overflow too.
test-debug: all
	@$(MAKE) test-c DEBUG=1 ABIS=mpich PROFILE=dev
	DEBUG_TREE="$$PWD/build/dev-debug" c_tests/run --tree $(TREE) --group debug

fuzz:
	fuzz/run $(or $(T),300)

test-aarch64: all
	c_tests/aarch64 $(TREE) $(T)

test-asan: all
	c_tests/asan $(TREE) $(T)

test-packages: dist
	c_tests/run --tree $(TREE) --group packages $(T)

conformance: all
	c_tests/conformance/run --tree $(TREE) $(T)

bench: all
	bench/run --tree $(TREE) $(T)
	$(if $(T),,bench/fortran/run $(TREE))

install: all
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -dR --remove-destination $(addprefix $(TREE)/,bin lib include share) "$(DESTDIR)$(PREFIX)"

dist: name := ferry-$(version)-$(shell uname -m)
dist: all
	rm -rf $(TREE)/dist
	@$(MAKE) install DESTDIR= PREFIX=$(TREE)/dist/$(name)
	tar -C $(TREE)/dist --owner=0 --group=0 -czf $(TREE)/dist/$(name).tar.gz $(name)
	packaging/make-deb $(TREE)/dist/$(name) $(version) $(TREE)/dist
	packaging/make-wheel $(TREE)/dist/$(name) $(version) $(TREE)/dist
	rm -r $(TREE)/dist/$(name)

clean:
	rm -rf build $(target)
