<p>Een dagpas kost € 4,50 per hengel, voor hoogstens drie hengels.</p>
<form method="post" action="/dagpas">
  <?= tokenveld() ?>
  <label>E-mailadres van je gast <input name="gast" type="email" required></label>
  <label>Visdag <input name="dag" placeholder="dd-mm-jjjj" required></label>
  <label>Aantal hengels <input name="hengels" type="number" value="1" required></label>
  <button>Pas versturen</button>
</form>
