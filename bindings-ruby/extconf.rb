# frozen_string_literal: true

# `gem install` runs this, and then the Makefile that it writes. Cargo does the building.
require "rbconfig"
require "shellwords"

File.write("Makefile", <<~MAKE)
  sitearchdir = #{RbConfig::CONFIG['sitearchdir']}
  all clean:
  install:
  \t#{[RbConfig.ruby, File.join(__dir__, 'build.rb')].shelljoin} "$(sitearchdir)"
MAKE
