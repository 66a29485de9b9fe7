# Draws the first table of main_job.sh as bars on one linear scale, in SVG.
BEGIN { FS = " *\\| *" }

/^### / && ++tables == 1 { title = substr($0, 5) }

tables == 1 && $3 + 0 > 0 {
  name[++count] = $2
  gsub(/`/, "", name[count])
  seconds[count] = $3
  if ($3 > longest) longest = $3
}

END {
  width = 720; left = 100; top = 44; step = 30; height = top + count * step + 8
  printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"", width, height
  print " role=\"img\" font-family=\"sans-serif\" font-size=\"14\" fill=\"#1f2328\">"
  print "<title>" title "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
  print "<text x=\"12\" y=\"26\" font-weight=\"bold\">" title " (shorter is faster)</text>"
  for (i = 1; i <= count; i++) {
    y = top + (i - 1) * step
    bar = (width - left - 80) * seconds[i] / longest
    printf "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>\n", left - 8, y + 16, name[i]
    printf "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"22\" fill=\"%s\"/>\n", left, y, bar,
      name[i] == "fg-convert" ? "#e8590c" : "#8c959f"
    printf "<text x=\"%.1f\" y=\"%d\">%.3g s</text>\n", left + bar + 6, y + 16, seconds[i]
  }
  print "</svg>"
}
