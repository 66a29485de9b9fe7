# fg-spark is a script, which runs the fg-convert that lies beside it.
configure_file(fg_spark.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fg-spark COPYONLY)
install(PROGRAMS fg_spark.py DESTINATION ${CMAKE_INSTALL_BINDIR} RENAME fg-spark)
install(FILES fg-spark.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
