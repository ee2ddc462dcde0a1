</main>
<footer>Mill Lane Allotment Society</footer>
</body>
</html>
